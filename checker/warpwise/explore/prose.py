"""Lines of text as one artist, made of outlines that are kept from one picture to the next.

matplotlib's own text renders each letter afresh, which would take most of the time that a control has.
"""

import functools
import warnings
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from warpwise.draw.lettering import PIXELS_PER_POINT
from warpwise.draw.palette import Colour

_EM = 100
_FONTS = {
    "plain": FontProperties(family="DejaVu Sans", size=_EM),
    "bold": FontProperties(family="DejaVu Sans", size=_EM, weight="bold"),
    "code": FontProperties(family="DejaVu Sans Mono", size=_EM),
}
_HALF_A_DIGIT = 0.365


@dataclass(frozen=True)
class Line:
    x: float
    y: float
    """Its left end, and its middle."""
    text: str
    size: float
    colour: Colour
    font: str


@functools.lru_cache(maxsize=4096)
def _letter(character: str, font: str) -> tuple[np.ndarray, np.ndarray, float]:
    """The outline at size 1, and how far it moves the pen."""
    with warnings.catch_warnings(action="ignore"):  # A letter that the font lacks is drawn as a box.
        around, without = (
            text_to_path.get_text_width_height_descent(text, _FONTS[font], False)[0]
            for text in (f"|{character}|", "||")
        )
        vertices, codes = text_to_path.get_text_path(_FONTS[font], character)
    return np.reshape(vertices, (-1, 2)) / _EM, np.array(codes, Path.code_type), (around - without) / _EM


@functools.lru_cache(maxsize=256)
def _outline(text: str, font: str) -> Path:
    vertices, codes, advances = zip(*(_letter(character, font) for character in text), strict=True)
    points = np.concatenate(vertices) - (0, _HALF_A_DIGIT)
    points[:, 0] += np.cumsum([0, *advances[:-1]]).repeat(list(map(len, codes)))
    return Path(points, np.concatenate(codes))


def width_of(text: str, size: float, font: str = "plain") -> float:
    """In pixels."""
    return sum(_letter(character, font)[2] for character in text) * size * PIXELS_PER_POINT


class Prose(Artist):
    zorder = 4

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []

    def draw(self, renderer: RendererBase) -> None:
        pen = renderer.new_gc()
        pen.set_linewidth(0)
        pen.set_snap(False)
        for line in self.lines:
            if line.text.strip():
                x, y = self.get_transform().transform((line.x, line.y))
                place = (
                    Affine2D().scale(float(np.asarray(renderer.points_to_pixels(line.size)))).translate(x, y)
                )
                renderer.draw_path(pen, _outline(line.text, line.font), place, line.colour)
        pen.restore()

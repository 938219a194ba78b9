"""Thousands of short labels as one artist. A matplotlib `Text` for each would take a millisecond apiece."""

import functools
from collections import defaultdict

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import Affine2D

from warpwise.draw.canvas import Point
from warpwise.draw.palette import Colour

PIXELS_PER_POINT = 100 / 72
_FONT = FontProperties(family="DejaVu Sans", size=100)
_HALF_A_DIGIT = 0.365


@functools.cache
def _advance(character: str) -> float:
    """How far a character moves the pen, at size 1."""
    around, without = (
        text_to_path.get_text_width_height_descent(text, _FONT, False)[0] for text in (f"|{character}|", "||")
    )
    return (around - without) / 100


@functools.cache
def _glyph(character: str) -> Path:
    return TextPath((0, 0), character, size=1, prop=_FONT)


def text_width(text: str, size: float) -> float:
    """In pixels."""
    return sum(map(_advance, text)) * size * PIXELS_PER_POINT


def _outline(text: str) -> Path:
    """At size 1, centred on the origin."""
    pen, vertices, codes = -sum(map(_advance, text)) / 2, [], []
    for character in text:
        if character != " ":
            vertices.append(np.add(_glyph(character).vertices, (pen, -_HALF_A_DIGIT)))
            codes.append(np.asarray(_glyph(character).codes))
        pen += _advance(character)
    return Path(np.concatenate(vertices), np.concatenate(codes))


class Lettering(Artist):
    """Each different label is drawn once, and stamped wherever it is wanted."""

    zorder = 4

    def __init__(self) -> None:
        super().__init__()
        self.centres: dict[tuple[str, float, Colour], list[Point]] = defaultdict(list)

    def add(self, x: float, y: float, text: str, size: float, colour: Colour) -> None:
        if text:
            self.centres[text, size, colour].append((x, y))

    def draw(self, renderer: RendererBase) -> None:
        pen = renderer.new_gc()
        pen.set_linewidth(0)
        pen.set_snap(False)
        for (text, size, colour), centres in self.centres.items():
            scale = Affine2D().scale(float(np.asarray(renderer.points_to_pixels(size))))
            renderer.draw_markers(pen, _outline(text), scale, Path(centres), self.get_transform(), colour)
        pen.restore()

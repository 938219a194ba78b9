"""The matplotlib backend, which turns a `Drawing` into a figure. No other module imports matplotlib."""

import functools
import io
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import PIL.Image
import PIL.PngImagePlugin
from matplotlib import artist, backend_bases, font_manager, patches
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from warpwise.diagnostics.terminal import cell_number
from warpwise.viz import theme
from warpwise.viz.painter.drawing import PIXELS_PER_INCH, Arrow, Box, Drawing, Font, Image, Line, Stamp, Text
from warpwise.viz.painter.page import WIDTH

_FRAME_MILLISECONDS, _LAST_FRAME_MILLISECONDS = 700, 2500
_SHARP_DPI = 1.5 * PIXELS_PER_INCH
_EM = 100  # outlines are taken from the font at this size, and scaled
_FONTS: dict[Font, dict] = {"plain": {}, "bold": {"weight": "bold"}, "code": {"family": "DejaVu Sans Mono"}}
_DASHES = 0, (3, 1.5)
_HALF_A_DIGIT = 0.365


class Picture(Figure):
    """A figure that a notebook shows once, wherever in a cell it is made."""

    shown_in: int | None = None
    description = ""
    film: Callable[[], Iterable[Drawing]] | None = None  # for one step: the whole run, which a GIF gets

    def savefig(self, fname: Any, **options: Any) -> None:
        kind = options.get("format") or str(fname).rpartition(".")[2]
        if self.film and kind.lower() == "gif":
            _save_gif(self.film(), fname)
        else:
            super().savefig(fname, **{"dpi": _SHARP_DPI, **options})

    def pixels(self, dpi: float = _SHARP_DPI) -> PIL.Image.Image:
        """A picture is opaque, so they have no alpha channel."""
        file = io.BytesIO()
        self.savefig(file, format="tiff", dpi=dpi)  # TIFF is not compressed, so this takes no time.
        return PIL.Image.open(file).convert("RGB")

    def png(self, dpi: float = _SHARP_DPI, compress_level: int = 3) -> bytes:
        """For display: it is marked, so that the page's style sheet can make it dark.

        Beyond level 3, zlib takes far longer for a file that is hardly smaller.
        """
        file, mark = io.BytesIO(), PIL.PngImagePlugin.PngInfo()
        mark.add_text("Software", theme.SOFTWARE)
        self.pixels(dpi).save(file, "PNG", pnginfo=mark, dpi=(dpi, dpi), compress_level=compress_level)
        return file.getvalue()

    def _ipython_display_(self) -> None:
        if self.shown_in != cell_number():  # Outside a notebook, both are None.
            from IPython import display

            self.shown_in = cell_number()
            theme.display_style_sheet()
            display.display(display.Image(self.png(), width=WIDTH, alt=self.description))


def picture_of(drawing: Drawing) -> Picture:
    inches = drawing.width / PIXELS_PER_INCH, drawing.height / PIXELS_PER_INCH
    picture = Picture(inches, dpi=PIXELS_PER_INCH, facecolor="white")
    picture.description = drawing.description
    axes = picture.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    for image in drawing.each(Image):
        if image.bitmap:
            extent = image.xs[0], image.xs[-1], image.ys[-1], image.ys[0]
            axes.imshow(image.colours, extent=extent, interpolation="nearest", aspect="auto")
        else:
            axes.pcolormesh(image.xs, image.ys, image.colours)
    if boxes := drawing.each(Box):
        corners, fills, edges = zip(*((box.corners, box.fill, box.edge) for box in boxes), strict=True)
        axes.add_collection(PolyCollection(corners, facecolor=fills, edgecolor=edges, linewidth=Box.EDGE))
    if lines := drawing.each(Line):
        points, colours, widths = zip(*((it.points, it.colour, it.thickness) for it in lines), strict=True)
        axes.add_collection(LineCollection(points, color=colours, linewidth=widths))
    for arrow in drawing.each(Arrow):
        patch = patches.FancyArrowPatch(arrow.start, arrow.end, arrowstyle="-|>", shrinkA=0, shrinkB=0)
        patch.set(color=arrow.colour, alpha=arrow.opacity, linewidth=arrow.thickness, mutation_scale=9)
        patch.set(connectionstyle=f"arc3,rad={arrow.bend}", linestyle=_DASHES if arrow.dashed else "solid")
        axes.add_artist(patch)
    lettering = Lettering(drawing.each(Stamp))
    for text in drawing.each(Text):
        if drawing.quick and text.align == "left" and not text.upward:
            lettering.lines.append(text)
        else:
            words = axes.text(text.x, text.y, text.text, size=text.size, color=text.colour, parse_math=False)
            words.set(ha=text.align.replace("centre", "center"), va="top" if text.hanging else "center")
            words.set(rotation=90 if text.upward else 0, **_FONTS[text.font])
    axes.add_artist(lettering)
    for each in axes.get_children():
        each.set_zorder(0)  # So they are painted in the order in which they were added.
    axes.set(xlim=(0, drawing.width), ylim=(drawing.height, 0))
    return picture


class Lettering(artist.Artist):
    """Stamps and level lines of text as one artist, made of outlines that are kept for later pictures.

    A matplotlib `Text` takes a millisecond, which is too long for thousands of labels, or for a control.
    """

    def __init__(self, stamps: list[Stamp]) -> None:
        super().__init__()
        self.stamps = stamps
        self.lines: list[Text] = []  # each aligned left

    def draw(self, renderer: backend_bases.RendererBase) -> None:
        pen = renderer.new_gc()
        pen.set_linewidth(0)
        pen.set_snap(False)
        to_device = self.get_transform()
        pixels: Callable[[float], Any] = renderer.points_to_pixels
        for stamp in self.stamps:  # As a marker, it is rendered once for all of its places.
            path, width = _outline(stamp.text, "plain")
            centred = Affine2D().translate(-width / 2, 0).scale(pixels(stamp.size))
            renderer.draw_markers(pen, path, centred, Path(stamp.centres), to_device, stamp.colour)
        for line in self.lines:
            x, y = to_device.transform((line.x, middle_of(line)))
            placed = Affine2D().scale(pixels(line.size)).translate(x, y)
            renderer.draw_path(pen, _outline(line.text, line.font)[0], placed, line.colour)
        pen.restore()


def middle_of(text: Text) -> float:
    return text.y + 0.7 * text.size if text.hanging else text.y


@functools.lru_cache(maxsize=256)
def _outline(text: str, font: Font) -> tuple[Path, float]:
    """The path at size 1, with the middle of its left end at the origin; and its width."""
    vertices, codes, advances = zip(*(_glyph(character, font) for character in text), strict=True)
    points = np.concatenate(vertices) - (0, _HALF_A_DIGIT)
    points[:, 0] += np.cumsum([0, *advances[:-1]]).repeat(list(map(len, codes)))
    return Path(points, np.concatenate(codes)), sum(advances)


@functools.lru_cache(maxsize=4096)
def _glyph(character: str, font: Font) -> tuple[np.ndarray, np.ndarray, float]:
    """The vertices and codes of its path at size 1, and how far it moves the pen."""
    face = font_manager.FontProperties(**{"family": "DejaVu Sans", **_FONTS[font]}, size=_EM)
    measure = functools.partial(text_to_path.get_text_width_height_descent, prop=face, ismath=False)
    with warnings.catch_warnings(action="ignore"):  # A character that the font lacks is drawn as a box.
        # Only ink is measured, so the bars bring in the space on each side.
        advance = measure(f"|{character}|")[0] - measure("||")[0]
        vertices, codes = text_to_path.get_text_path(face, character)
    return np.reshape(vertices, (-1, 2)) / _EM, np.array(codes, Path.code_type), advance / _EM


def _save_gif(drawings: Iterable[Drawing], file: Any) -> None:
    frames = [_in_few_colours(picture_of(each).pixels(PIXELS_PER_INCH)) for each in drawings]
    size = WIDTH, max(frame.height for frame in frames)
    for number, frame in enumerate(frames):
        if frame.size != size:
            padded = PIL.Image.new("RGB", size, "white")
            padded.paste(frame)
            frames[number] = _in_few_colours(padded)
    times = [_FRAME_MILLISECONDS] * (len(frames) - 1) + [_LAST_FRAME_MILLISECONDS]
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=times, loop=0)


def _in_few_colours(image: PIL.Image.Image) -> PIL.Image.Image:
    return image.quantize(method=PIL.Image.Quantize.FASTOCTREE, dither=PIL.Image.Dither.NONE)

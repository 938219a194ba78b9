"""The SVG backend, for the web book. It needs only NumPy, and paints what `figure.py` does."""

import base64
import html
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from warpwise.viz.painter.drawing import (
    PIXELS_PER_POINT,
    Arrow,
    Box,
    Colour,
    Drawing,
    Image,
    Line,
    Point,
    Stamp,
    Text,
)
from warpwise.viz.painter.png import png_of

# Views measure text in DejaVu. The other fonts are as wide, or narrower.
_STYLE = """
text { font-family: "DejaVu Sans", Verdana, sans-serif; white-space: pre; text-anchor: middle }
.left { text-anchor: start } .right { text-anchor: end } .bold { font-weight: bold }
.code { font-family: "DejaVu Sans Mono", Menlo, "Liberation Mono", "Courier New", monospace }
"""
# How far the baseline lies below a text's `y`, as a share of the font size.
_BELOW_THE_TOP, _BELOW_THE_MIDDLE, _BELOW_A_DIGITS_MIDDLE = 0.76, 0.276, 0.365
_LEADING = 1.2
_HEAD_LENGTH, _HEAD_HALF_WIDTH = 3.6 * PIXELS_PER_POINT, 1.8 * PIXELS_PER_POINT
_NOT_IN_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def svg_of(drawing: Drawing) -> str:
    width, height = math.ceil(drawing.width), math.ceil(drawing.height)
    size = f'width="{width}" height="{height}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}">',
        f'<title>{_escaped(drawing.description)}</title><style>{_STYLE}</style><rect {size} fill="#fff"/>',
    ]
    for kind, shapes in itertools.groupby(drawing.shapes, type):
        run = list(shapes)
        parts += _lines(run) if kind is Line else map(_PAINTERS[kind], run)
    return "\n".join([*parts, "</svg>"])


def _image(image: Image) -> str:
    xs, ys = image.xs.tolist(), image.ys.tolist()
    if image.bitmap:
        place = f'x="{xs[0]:g}" y="{ys[0]:g}" width="{xs[-1] - xs[0]:g}" height="{ys[-1] - ys[0]:g}"'
        source = f"data:image/png;base64,{base64.b64encode(png_of([image.colours])).decode()}"
        return f'<image {place} preserveAspectRatio="none" image-rendering="pixelated" href="{source}"/>'
    outlines = defaultdict(list)  # one path for each colour, and one rectangle for each run of it in a row
    for (top, bottom), colours in zip(itertools.pairwise(ys), image.colours.tolist(), strict=True):
        start = 0
        for colour, run in itertools.groupby(colours):
            end = start + len(list(run))
            outlines[tuple(colour)].append(f"M{xs[start]:g} {top:g}H{xs[end]:g}V{bottom:g}H{xs[start]:g}z")
            start = end
    paths = (f'<path fill="{_hex(colour)}" d="{"".join(runs)}"/>' for colour, runs in outlines.items())
    return f'<g shape-rendering="crispEdges">{"".join(paths)}</g>'


def _box(box: Box) -> str:
    return f'<polygon points="{_points(box.corners)}" fill="{_hex(box.fill)}" {_pen(box.edge, Box.EDGE)}/>'


def _lines(lines: Iterable[Any]) -> Iterator[str]:
    """One path for each run of them with one pen, since a picture may have thousands."""
    for pen, run in itertools.groupby(lines, lambda line: (line.colour, line.thickness)):
        strokes = "".join(f"M{_points(line.points)}" for line in run)
        yield f'<path d="{strokes}" fill="none" stroke-linejoin="round" {_pen(*pen)}/>'


def _arrow(arrow: Arrow) -> str:
    """Points are complex numbers here, so that multiplying by `1j` turns a direction to the right."""
    start, end = complex(*arrow.start), complex(*arrow.end)
    control = (start + end) / 2 + 1j * arrow.bend * (end - start)
    if control == end:
        return ""
    ahead, width = (end - control) / abs(end - control), arrow.thickness * PIXELS_PER_POINT
    tip = end - ahead * width  # The outline of the head reaches the rest of the way.
    base, aside = tip - ahead * _HEAD_LENGTH, 1j * ahead * _HEAD_HALF_WIDTH
    curve = f"M{_plane([start])}Q{_plane([control, tip])}"
    dashes = f' stroke-dasharray="{3 * width:g} {1.5 * width:g}"' if arrow.dashed else ""
    return (
        f'<g {_pen(arrow.colour, arrow.thickness)} stroke-linejoin="round" opacity="{arrow.opacity:g}">'
        f'<path d="{curve}" fill="none"{dashes}/>'
        f'<polygon points="{_plane([tip, base + aside, base - aside])}" fill="{_hex(arrow.colour)}"/></g>'
    )


def _text(text: Text) -> str:
    size = text.size * PIXELS_PER_POINT
    align, drop = text.align, _BELOW_THE_TOP if text.hanging else _BELOW_THE_MIDDLE
    turn = ""
    if text.upward:  # It is the turned text that is aligned, so the two directions swap their meanings.
        turn = f' transform="rotate(-90 {text.x:g} {text.y:g})"'
        align = "right" if text.hanging else "centre"
        drop = {"left": _BELOW_THE_TOP, "centre": _BELOW_THE_MIDDLE, "right": _BELOW_THE_TOP - 1}[text.align]
    style = f'class="{align} {text.font}" font-size="{size:.4g}" fill="{_hex(text.colour)}"{turn}'
    lines = text.text.split("\n")
    if not text.hanging:
        drop -= _LEADING * (len(lines) - 1) / 2
    baselines = (text.y + (drop + _LEADING * number) * size for number in range(len(lines)))
    return "".join(
        f'<text x="{text.x:g}" y="{y:g}" {style}>{_escaped(line)}</text>'
        for y, line in zip(baselines, lines, strict=True)
    )


def _stamp(stamp: Stamp) -> str:
    size, label = stamp.size * PIXELS_PER_POINT, _escaped(stamp.text)
    drop = _BELOW_A_DIGITS_MIDDLE * size
    texts = "".join(f'<text x="{x:.1f}" y="{y + drop:.1f}">{label}</text>' for x, y in stamp.centres)
    return f'<g font-size="{size:.4g}" fill="{_hex(stamp.colour)}">{texts}</g>'


_PAINTERS: dict[type, Callable[[Any], str]] = {
    Image: _image,
    Box: _box,
    Arrow: _arrow,
    Text: _text,
    Stamp: _stamp,
}


def _escaped(text: str) -> str:
    return html.escape(_NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text))


def _hex(colour: Colour) -> str:
    return "#" + bytes(round(255 * channel) for channel in colour).hex()


def _pen(colour: Colour, thickness: float) -> str:
    return f'stroke="{_hex(colour)}" stroke-width="{thickness * PIXELS_PER_POINT:.3g}"'


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _plane(points: Iterable[complex]) -> str:
    return _points((point.real, point.imag) for point in points)

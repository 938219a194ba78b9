"""A roofline: each timed kernel's rate against its operations for each byte, under the card's ceilings."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.page import RIGHT, Page
from warpwise.viz.painter.palette import IDLE, INK, MUTED, SERIES
from warpwise.viz.painter.text import text_width

_LEFT = 80
_HEIGHT = 470
_KEY_SIZE = 8.5
_KEY_LEADING = 19
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# Regular polygons: how many corners, and the bearing of one in degrees.
_MARKERS = [(24, 0), (4, 45), (4, 0), (3, 0), (3, 180), (5, 0), (3, 270), (3, 90), (6, 0)]


class Axes:
    """A frame with a grid, on which both axes are logarithmic and just hold the given values."""

    def __init__(
        self,
        page: Page,
        frame: tuple[float, ...],
        xs: Sequence[float],
        ys: Sequence[float],
        titles: tuple[str, str],
    ) -> None:
        left, top, width, height = frame
        bottom = top + height
        self.x_of, x_ticks = _log_axis(xs, left, left + width)
        self.y_of, y_ticks = _log_axis(ys, bottom, top)
        # The grid is made of thin boxes, not of lines, so that the boxes drawn later cover it.
        for x, label in x_ticks:
            page.line([(x, bottom), (x, bottom + (5 if label else 3))], INK, 0.8)
            if label:
                page.box(x, top, 0, height, IDLE, IDLE)
                page.text(x, bottom + 17, label, 10)
        for y, label in y_ticks:
            page.line([(left, y), (left - (5 if label else 3), y)], INK, 0.8)
            if label:
                page.box(left, y, width, 0, IDLE, IDLE)
                page.text(left - 9, y, label, 10, align="right")
        page.frame(left, top, width, height, INK, 0.8)
        page.text(left + width / 2, bottom + 38, titles[0], 10)
        page.text(left - 58, top + height / 2, titles[1], 10, upward=True)


def under_roof(
    page: Page,
    frame: tuple[float, ...],
    ceilings: tuple[float, float | None],
    intensities: Sequence[float],
    teraflops: Sequence[float],
) -> Axes:
    """Draws a roof for so many bytes and operations in a second, with room for those points."""
    roof_xs = np.geomspace(min(0.03, *intensities, 1), 1e4, 400)
    roof_ys = np.minimum(roof_xs * ceilings[0], ceilings[1] or np.inf) / 1e12
    titles = "operations for each byte of global memory", "TFLOP/s"
    axes = Axes(page, frame, [*roof_xs, *intensities], [*roof_ys, *teraflops], titles)
    page.line([(axes.x_of(x), axes.y_of(y)) for x, y in zip(roof_xs, roof_ys, strict=True)], MUTED, 1.5)
    return axes


def draw_roofline(record: Mapping[str, Any]) -> Drawing:
    """`record` is what `warpwise bench --json` saves."""
    results = [each for each in record["results"] if each["flops"]]
    intensities = [each["flops"] / each["bytes"] for each in results]
    teraflops = [each["flops"] / each["seconds"] / 1e12 for each in results]

    page = Page("Roofline", record["caption"])
    top, bottom = page.y + 8, page.y + 8 + _HEIGHT
    ceilings = record["bytes_per_second"], record["flops_per_second"]
    axes = under_roof(page, (_LEFT, top, RIGHT - _LEFT, _HEIGHT), ceilings, intensities, teraflops)

    names = ["the ceilings", *(f"{each['puzzle']} {each['name']}, {each['work']}" for each in results)]
    # The key goes below, in columns, since a puzzle may be timed on many shapes.
    width = max(text_width(name, _KEY_SIZE) for name in names) + 50
    rows = math.ceil(len(names) / max((RIGHT - _LEFT) // width, 1))
    for number, name in enumerate(names):
        column, row = divmod(number, rows)
        x, y = _LEFT + column * width, bottom + 64 + row * _KEY_LEADING
        page.text(x + 32, y, name, _KEY_SIZE, align="left")
        if number == 0:
            page.line([(x, y), (x + 24, y)], MUTED, 1.5)
        else:
            mark(page, x + 12, y, number - 1)
    for number, (intensity, rate) in enumerate(zip(intensities, teraflops, strict=True)):
        mark(page, axes.x_of(intensity), axes.y_of(rate), number)
    page.y = bottom + 58 + rows * _KEY_LEADING
    return page.finish()


def _log_axis(
    values: Sequence[float], start: float, end: float
) -> tuple[Callable, Iterator[tuple[float, str]]]:
    """Where a value lies between two pixels; and the ticks, of which the powers of ten have labels."""
    low, high = math.log10(min(values)), math.log10(max(values))
    margin = 0.05 * (high - low) or 1
    low, high = low - margin, high + margin

    def place(value: float) -> float:
        return start + (end - start) * (math.log10(value) - low) / (high - low)

    return place, (
        (place(digit * 10**power), f"10{str(power).translate(_SUPERSCRIPTS)}" if digit == 1 else "")
        for power in range(math.floor(low), math.ceil(high))
        for digit in range(1, 10)
        if low <= power + math.log10(digit) <= high
    )


def mark(page: Page, x: float, y: float, number: int, radius: float = 6.5) -> None:
    """Nine shapes and ten colours go round together, so 90 kernels all differ."""
    corners, bearing = _MARKERS[number % len(_MARKERS)]
    angles = np.radians(bearing + 360 / corners * np.arange(corners + 2))
    outline = zip(x + radius * np.sin(angles), y - radius * np.cos(angles), strict=True)
    page.line(list(outline), SERIES[number % len(SERIES)], 1.6)

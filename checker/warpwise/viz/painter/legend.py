"""The keys that say what a picture's colours and frames mean."""

import math
from collections.abc import Callable

import numpy as np

from warpwise.sim.geometry import Geometry, rank
from warpwise.viz.painter import palette
from warpwise.viz.painter.drawing import Colour, Image, Pen
from warpwise.viz.painter.page import MARGIN, RIGHT, SCREEN_HEIGHT, Page
from warpwise.viz.painter.palette import ALARM, BLANK, MUTED
from warpwise.viz.painter.text import CHAR_WIDTH, text_width

_SWATCH, _SIZE, _BAR = 14, 8.5, 256

Sample = tuple[Colour, Pen | None]  # the fill of a cell, and its frame


def legend(page: Page, geometry: Geometry, others: dict[str, Colour], remark: str = "") -> None:
    """The threads' colours, then the `others`, then the remark."""
    page.y += 14
    x = float(MARGIN)
    count = palette.coloured_threads(geometry)
    threads = {}
    if count <= palette.TINY_LAUNCH:
        for thread in geometry.ids(0, count // geometry.block_threads).tolist():
            name = palette.thread_label(geometry, thread)
            if count > geometry.block_threads:
                name += f" {palette.block_label(geometry, thread)}"
            threads[name] = palette.fill(geometry, thread)
    else:
        x = _label(page, x, palette.thread_label(geometry, 0))
        x = _bar(page, x, _BAR, palette.ramp(count), palette.thread_label(geometry, count - 1)) + 14
    swatches(page, x, threads | others)
    names = "T is a thread, as x,y" if rank(geometry.block) > 1 else "T is a thread"
    if geometry.blocks > 1:
        names += "; B is its block"
    page.paragraph(f"{names}. {remark}", _SIZE, MUTED)


def room_above_legend(page: Page, geometry: Geometry, others: dict[str, Colour], remark: str) -> float:
    """How much more can be drawn on the page, if this legend is to follow and all is to fit a screen."""
    return _room_above(page, lambda trial: legend(trial, geometry, others, remark))


def captions(page: Page, lines: dict[str, Sample], keys: dict[str, Sample], remark: str) -> None:
    """A sample beside each of the sentences in `lines`; then the `keys` in one line, and the remark."""
    page.y += 8
    for text, (fill, pen) in lines.items():
        page.box(MARGIN, page.y, _SWATCH, _SWATCH, fill)
        if pen:
            page.frame(MARGIN, page.y, _SWATCH, _SWATCH, *pen)
        page.text(MARGIN + 20, page.y + _SWATCH / 2, text, 9.5, align="left")
        page.y += _SWATCH + 5
    if keys:
        samples(page, page.y + 9, keys)
        page.y += 22
    page.paragraph(remark, _SIZE, MUTED)


def room_above_captions(page: Page, lines: dict[str, Sample], keys: dict[str, Sample], remark: str) -> float:
    return _room_above(page, lambda trial: captions(trial, lines, keys, remark))


def _room_above(page: Page, draw: Callable[[Page], None]) -> float:
    trial = Page()
    trial.y = page.y
    draw(trial)
    return math.floor(SCREEN_HEIGHT - MARGIN - trial.y)


def scale_legend(page: Page, first: str, colours: np.ndarray, last: str, remark: str) -> None:
    """For colours that stand for numbers, from `first` to `last`."""
    page.y += 14
    _label(page, MARGIN, first)
    _bar(page, MARGIN + text_width(first, _SIZE) + 8, min(_BAR, 32 * len(colours)), colours, last)
    page.y += _SWATCH + 8
    page.paragraph(remark, _SIZE, MUTED)


def swatches(page: Page, x: float, keys: dict[str, Colour]) -> None:
    for text, colour in keys.items():
        if x + _SWATCH + len(text) * _SIZE * CHAR_WIDTH > RIGHT:
            x = MARGIN
            page.y += _SWATCH + 8
        page.box(x, page.y, _SWATCH, _SWATCH, BLANK if colour == ALARM else colour)
        if colour == ALARM:
            page.frame(x, page.y, _SWATCH, _SWATCH, ALARM, 2.2)
        x = _label(page, x + _SWATCH + 5, text) + 8
    page.y += _SWATCH + 8


def samples(page: Page, y: float, keys: dict[str, Sample]) -> None:
    """A small key in one line, whose middle is at `y`."""
    x = float(MARGIN)
    for text, (fill, pen) in keys.items():
        page.box(x, y - 6, _SWATCH, 12, fill)
        if pen:
            page.frame(x, y - 6, _SWATCH, 12, *pen)
        page.text(x + 20, y, text, 8, MUTED, "left")
        x += 20 + text_width(text, 8) + 14


def _bar(page: Page, x: float, width: float, colours: np.ndarray, label: str) -> float:
    xs, ys = np.linspace(x, x + width, len(colours) + 1), np.array([page.y, page.y + _SWATCH])
    page.shapes.append(Image(xs, ys, colours[None], bitmap=True))
    return _label(page, x + width + 6, label)


def _label(page: Page, x: float, text: str) -> float:
    """Returns where the next thing may start."""
    page.text(x, page.y + _SWATCH / 2, text, _SIZE, align="left")
    return x + len(text) * _SIZE * CHAR_WIDTH + 6

"""A matrix that is spread over the registers of a warp."""

import numpy as np

from warpwise.hardware import WARP
from warpwise.ptx import Mma
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import Rect, caption, key, link, require, strip
from warpwise.viz.painter.page import RIGHT, Page
from warpwise.viz.painter.palette import INK, MUTED, faded, ramp

_MMA = Mma("f16")
_WIDE, _TALL = 34, 24
_LANES_IN_A_ROW = WARP // 2


def draw(lane: int = 5) -> Drawing:
    require("lane", lane, range(WARP))
    page = Page(
        "A warp holds the matrix, and each lane only a fragment of it",
        f"The {_MMA.m}×{_MMA.n} accumulator of `mma`, filled with the numbers from 0 up.",
    )
    numbers = np.arange(_MMA.m * _MMA.n).reshape(_MMA.m, _MMA.n)
    lanes, values = np.indices((WARP, _MMA.d_values))
    held = numbers[_MMA.d_position(lanes, values)]
    colours = faded(ramp(WARP), np.arange(WARP) == lane)
    top = page.y + 52

    matrix = Rect(44, top, _MMA.n * _WIDE, _MMA.m * _TALL)
    page.text(matrix.left, top - 34, "As you think of it", 10, align="left", font="bold")
    owners = np.empty_like(numbers)
    owners.flat[held] = lanes
    for row, line in enumerate(matrix.rows(_MMA.m)):
        caption(page, line, str(row))
        cells = strip(page, line, list(map(tuple, colours[owners[row]])), numbers[row])
        for column, cell in enumerate(cells):
            if row == 0:
                page.text(cell.at(0.5, 0)[0], top - 11, str(column), 8.5)
            if owners[row, column] == lane:
                page.frame(*cell, INK, 1.6)

    left = RIGHT - _LANES_IN_A_ROW * 32
    page.text(left, top - 34, "As it is held: a local array in each lane", 10, align="left", font="bold")
    for half, first in enumerate(range(0, WARP, _LANES_IN_A_ROW)):
        rect = Rect(left, top + 30 + half * 200, RIGHT - left, _MMA.d_values * 30)
        _draw_lanes(page, rect, range(first, first + _LANES_IN_A_ROW), held, colours, lane)
    y = matrix.at(0, 0.48)[1]
    link(page, (matrix.right + 16, y), (left - 30, y), both_ways=True)
    page.y = matrix.bottom
    key(page, {f"the fragment of lane {lane}": tuple(colours[lane])}, "Each lane has a colour of its own.")
    return page.finish()


def _draw_lanes(
    page: Page, rect: Rect, lanes: range, held: np.ndarray, colours: np.ndarray, chosen: int
) -> None:
    page.text(rect.left - 8, rect.top - 11, "lane", 8.5, MUTED, "right")
    for value, line in enumerate(rect.rows(_MMA.d_values)):
        caption(page, line, f"total[{value}]")
        strip(page, line, list(map(tuple, colours[lanes])), list(held[lanes, value]))
    for lane, column in zip(lanes, rect.columns(len(lanes)), strict=True):
        page.text(column.at(0.5, 0)[0], rect.top - 11, str(lane), 8.5)
        if lane == chosen:
            page.frame(*column, INK, 1.6)

"""A sparse matrix, and the three arrays of its compressed sparse row form."""

import numpy as np

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CACHE, CHIP, CORES, GLOBAL, SHARED, Rect, caption, key, strip
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import BLANK, MUTED

_MATRIX = np.array([[5, 0, 0, 2, 0, 0], [0, 0, 0, 0, 0, 0], [1, 4, 3, 0, 7, 6], [0, 0, 9, 0, 0, 0]])
_COLOURS = [SHARED, GLOBAL, CORES, CACHE]
_CELL = 40


def draw() -> Drawing:
    page = Page(
        "CSR keeps only what is not zero, row after row",
        "Row r has the places from starts[r] up to starts[r + 1].",
    )
    top = page.y + 28
    for number, values in enumerate(_MATRIX):
        row = Rect(80, top + number * _CELL, len(values) * _CELL, _CELL)
        fills = [_COLOURS[number] if value else BLANK for value in values]
        cells = strip(page, row, fills, [value or "·" for value in values], 10)
        caption(page, row, f"row {number}")
        if number == 0:
            _indices(page, cells)
    rows, columns = np.nonzero(_MATRIX)
    fills = [_COLOURS[row] for row in rows]
    starts = np.append(0, np.count_nonzero(_MATRIX, axis=1).cumsum())
    arrays = {
        "values": (_MATRIX[rows, columns], fills),
        "columns": (columns, fills),
        "starts": (starts, [*_COLOURS, CHIP]),
    }
    for number, (name, (values, colours)) in enumerate(arrays.items()):
        row = Rect(520, top + number * 64, len(values) * 52, 32)
        _indices(page, strip(page, row, colours, list(values), 10))
        caption(page, row, name)
    page.y = top + len(_MATRIX) * _CELL
    key(
        page,
        {f"row {number}": colour for number, colour in enumerate(_COLOURS)},
        "Row 1 is empty, so it starts where row 2 does.",
    )
    return page.finish()


def _indices(page: Page, cells: list[Rect]) -> None:
    for index, cell in enumerate(cells):
        page.text(cell.at(0.5, 0)[0], cell.top - 10, str(index), 8.5, MUTED)

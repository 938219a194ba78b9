"""A TMA load of a box that hangs over the matrix's edge."""

import numpy as np

from warpwise.ptx import TensorMap
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import (
    COPY_ENGINE,
    GLOBAL,
    SHARED,
    Rect,
    caption,
    key,
    link,
    part,
    require,
    strip,
)
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import BLANK, IDLE, INK

_MATRIX = np.arange(60, dtype=np.float32).reshape(5, 12)
_MAP = TensorMap(_MATRIX, box=(4, 8))
_CELL = 30


def draw(row: int = 2, column: int = 8) -> Drawing:
    """The box's top left corner is at (`row`, `column`)."""
    require("row", row, range(_MATRIX.shape[0]))
    require("column", column, (0, 4, 8))  # a box starts at a multiple of 16 bytes
    rows, columns = _MAP.box
    inside = _MATRIX[row : row + rows, column : column + columns]
    page = Page(
        "TMA copies a whole box, and fills what is past the edge with zeros",
        f"A {rows}×{columns} box of float32 at ({row}, {column}). {inside.size} of its elements are in the "
        f"matrix, and all {_MAP.nbytes} bytes arrive.",
    )
    left, top = 62, page.y + 56
    page.text(left, page.y + 16, "The matrix, in global memory", 10, align="left", font="bold")
    box = Rect(left + column * _CELL, top + row * _CELL, columns * _CELL, rows * _CELL)
    for line in box.rows(rows):
        strip(page, line, [IDLE] * columns)
    for c in range(_MATRIX.shape[1]):
        page.text(left + (c + 0.5) * _CELL, top - 10, str(c), 8)
    for r, values in enumerate(_MATRIX.astype(int).tolist()):
        line = Rect(left, top + r * _CELL, len(values) * _CELL, _CELL)
        copied = [row <= r < row + rows and column <= c < column + columns for c in range(len(values))]
        caption(page, line, f"row {r}")
        strip(page, line, [GLOBAL if each else BLANK for each in copied], values)
    page.frame(*box, INK, 2)

    tile = box._replace(left=744)
    page.text(tile.left, page.y + 16, "The tile, in shared memory", 10, align="left", font="bold")
    for r, line in enumerate(tile.rows(rows)):
        values = [int(value) for value in inside[r]] if r < len(inside) else []
        zeros = columns - len(values)
        strip(page, line, [SHARED] * len(values) + [IDLE] * zeros, values + [0] * zeros)
    page.frame(*tile, INK, 2)
    y = box.at(0, 0.5)[1]
    engine = Rect(600, y - 22, 86, 44)
    part(page, engine, COPY_ENGINE, "TMA")
    link(page, (max(box.right, left + _MATRIX.shape[1] * _CELL), y), engine.at(0, 0.5))
    link(page, engine.at(1, 0.5), tile.at(0, 0.5))
    page.y = max(box.bottom, top + len(_MATRIX) * _CELL)
    key(page, {"read": GLOBAL, "its copy": SHARED, "past the edge: not read": IDLE}, "The frame is the box.")
    return page.finish()

"""A layout as a map: an index stands for a coordinate, and the strides take that to an offset."""

from collections.abc import Callable

import numpy as np

from warpwise.layout import Layout, cosize, idx2crd, size
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CONTROL, GLOBAL, WAITING, Rect, caption, key, link, require, strip
from warpwise.viz.painter.page import RIGHT, Page
from warpwise.viz.painter.palette import BLANK

_ROWS, _COLUMNS = _SHAPE = 3, 5
_STRIDES = (_COLUMNS, 1), (1, _ROWS), (8, 1)
_CELL, _LEFT = 42, 70


def draw(index: int = 5, stride: tuple[int, int] = _STRIDES[0]) -> Drawing:
    """Follows one `index` through a matrix that is row-major, column-major or padded."""
    require("index", index, range(size(_SHAPE)))
    require("stride", stride, _STRIDES)
    layout = Layout(_SHAPE, tuple(map(int, stride)))
    row, column = idx2crd(index, _SHAPE)
    page = Page(
        "The shape takes an index to a coordinate, and the stride takes that to an offset",
        f"The layout {layout}, three times over. Only the last step depends on the stride.",
    )
    rows = Rect(_LEFT, page.y + 52, RIGHT - _LEFT, _ROWS * _CELL).columns(3, gap=142)
    panels: list[tuple[str, str, Callable[[int, int], object]]] = [
        ("index", f"{index}, counting down the columns", Layout(_SHAPE)),
        ("coordinate", f"({index} % {_ROWS}, {index} // {_ROWS}) = ({row}, {column})", "{},{}".format),
        ("offset", f"{row} × {stride[0]} + {column} × {stride[1]} = {layout(index)}", layout),
    ]
    for rect, (title, working, label_of) in zip(rows, panels, strict=True):
        x = rect.at(0.5, 0)[0]
        page.text(x, rect.top - 32, title, 10, font="bold")
        page.text(x, rect.top - 14, working, 9)
        for r, line in enumerate(rect.rows(_ROWS)):
            fills = [CONTROL if (r, c) == (row, column) else BLANK for c in range(_COLUMNS)]
            strip(page, line, fills, [label_of(r, c) for c in range(_COLUMNS)], 9.5)
    y = rows[0].at(0, 0.5)[1]
    link(page, (rows[0].right + 10, y), (rows[1].left - 10, y), f"shape ({_ROWS},{_COLUMNS})")
    link(page, (rows[1].right + 10, y), (rows[2].left - 10, y), f"stride ({stride[0]},{stride[1]})")
    _draw_memory(page, Rect(_LEFT, rows[0].bottom + 52, RIGHT - _LEFT, 34), layout, layout(index))
    padding = {"padding": WAITING} if cosize(layout) > size(layout) else {}
    key(page, {"the cell that is followed": CONTROL, "other cells, in memory": GLOBAL} | padding)
    return page.finish()


def _draw_memory(page: Page, rect: Rect, layout: Layout, chosen: int) -> None:
    held = {layout(r, c): f"{r},{c}" for r, c in np.ndindex(_SHAPE)}
    offsets = range(cosize(layout))
    fills = [CONTROL if at == chosen else GLOBAL if at in held else WAITING for at in offsets]
    page.text(
        rect.left, rect.top - 14, "Memory is one row, and the offset says where in it", 10, align="left"
    )
    caption(page, rect, "cell")
    caption(page, rect._replace(top=rect.bottom, height=24), "offset")
    for at, cell in enumerate(strip(page, rect, fills, [held.get(at, "") for at in offsets], 9.5)):
        page.text(cell.at(0.5, 0)[0], cell.bottom + 12, str(at), 9)
    page.y = rect.bottom + 24

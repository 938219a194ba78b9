"""One step of a stencil: a block reads its tile and the halo around it, and writes to another buffer."""

from warpwise.viz.painter.drawing import Colour, Drawing
from warpwise.viz.painter.machine import CORES, GLOBAL, SHARED, WAITING, Rect, key, link, require, strip
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import BLANK, INK

_CELLS, _SIZE, _FIRST = 14, 280, 3


def draw(side: int = 4) -> Drawing:
    require("side", side, range(1, 9))
    reads = (side + 2) ** 2 / side**2
    page = Page(
        "A block reads a little more than it writes",
        f"A tile of {side}×{side} needs {side + 2}×{side + 2} cells: {reads:.2f} reads for each.",
    )
    old, new = (Rect(left, page.y + 30, _SIZE, _SIZE) for left in (110, 610))
    for plate, name in (old, "old: only read"), (new, "new: only written"):
        page.text(plate.at(0.5, 0)[0], plate.top - 13, name, 9.5, font="bold")
        for row, rect in enumerate(plate.rows(_CELLS)):
            strip(page, rect, [_colour(row, column, side, plate is old) for column in range(_CELLS)])
        cell = _SIZE / _CELLS
        page.frame(plate.left + _FIRST * cell, plate.top + _FIRST * cell, side * cell, side * cell, INK, 1.6)
    link(page, old.at(1.05, 0.35), new.at(-0.05, 0.35), "one launch")
    link(page, new.at(-0.05, 0.75), old.at(1.05, 0.75), "then the names swap")
    page.y = old.bottom
    colours = {"one block's tile": SHARED, "its halo": GLOBAL, "a cell, and what it needs": CORES}
    key(page, colours | {"the plate's edge, which never changes": WAITING})
    return page.finish()


def _colour(row: int, column: int, side: int, is_read: bool) -> Colour:
    distance = abs(row - _FIRST) + abs(column - _FIRST)
    if distance == 0 or (distance == 1 and is_read):
        return CORES
    if all(_FIRST <= each < _FIRST + side for each in (row, column)):
        return SHARED
    if is_read and all(_FIRST - 1 <= each <= _FIRST + side for each in (row, column)):
        return GLOBAL
    return WAITING if {row, column} & {0, _CELLS - 1} else BLANK

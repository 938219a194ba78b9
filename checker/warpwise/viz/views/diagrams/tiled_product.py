"""What one block of a matrix product needs, and how many of its threads need each value."""

import numpy as np

from warpwise.diagnostics.wording import plural
from warpwise.viz.painter.cells import Cells, Style
from warpwise.viz.painter.drawing import Colour, Drawing
from warpwise.viz.painter.machine import CHIP, GLOBAL, REGISTERS, SHARED, key, require
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import BLANK, INK

_SIDE, _CELL = 24, 8.5  # of each matrix, in cells; of a cell, in pixels
_STYLE = Style(index_size=7, above=8, beside=4, row_room=30)
_LEFT, _GAP, _WORDS_LEFT = 50, 44, 560


def draw(tile: int = 8, start: int = 0) -> Drawing:
    """`start` is where along K the staged tiles begin."""
    require("tile", tile, (1, 2, 4, 8, 12))
    require("start", start, range(0, _SIDE, tile))
    page = Page(
        "A block's threads all need the same few rows and columns",
        f"out = a @ b. One block of {tile}×{tile} threads makes one tile of `out`.",
    )
    mine, staged, whole = slice(tile, 2 * tile), slice(start, start + tile), slice(None)
    upper, across = page.y + 40, _LEFT + _SIDE * _CELL + _GAP
    lower = upper + _SIDE * _CELL + _GAP
    _draw_matrix(page, "b", across, upper, [(whole, mine, GLOBAL), (staged, mine, SHARED)])
    _draw_matrix(page, "a", _LEFT, lower, [(mine, whole, GLOBAL), (mine, staged, SHARED)])
    _draw_matrix(page, "out", across, lower, [(mine, mine, REGISTERS)])

    alone, together = 2 * _SIDE * tile**2, 2 * _SIDE * tile
    paragraphs = {
        "Each thread alone": [
            f"{tile**2} threads × (a row + a column)",
            f"= {alone:,} reads of global memory",
        ],
        "Through shared memory": [
            f"{_SIDE // tile} rounds × 2 tiles × {tile**2} cells",
            f"= {together:,} reads of global memory",
        ],
        f"So each value serves {plural(alone // together, 'thread')}": ["That is the side of the tile."],
    }
    y = upper + 90
    for title, lines in paragraphs.items():
        for number, line in enumerate([title, *lines]):
            page.text(_WORDS_LEFT, y, line, 10, align="left", font="plain" if number else "bold")
            y += 22
        y += 24
    page.y = lower + _SIDE * _CELL
    colours = {"needed by this block": GLOBAL, "in its shared memory in this round": SHARED}
    key(page, colours | {"its totals, in registers": REGISTERS})
    return page.finish()


def _draw_matrix(page: Page, name: str, x: float, y: float, parts: list[tuple[slice, slice, Colour]]) -> None:
    page.text(x, y - 25, name, 10, align="left", font="bold")
    colours, regions = np.full((_SIDE, _SIDE, 3), CHIP), np.ones((_SIDE, _SIDE), int)
    for number, (rows, columns, colour) in enumerate(parts, 2):
        colours[rows, columns], regions[rows, columns] = colour, number
    cells = Cells.at(page, x, y, regions.shape, _CELL, _CELL, _STYLE)
    cells.fill(colours)
    cells.outline_each(regions > 0, BLANK, 0.5)
    cells.borders(regions, INK, 1)
    cells.name_columns(str, room=30)
    cells.name_rows(str)

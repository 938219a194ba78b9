"""`ldmatrix`, for one of its four squares: which lanes point at it, and which receive it."""

import string

import numpy as np

from warpwise.hardware import WARP
from warpwise.layout import ldmatrix
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import Rect, key, link, require, strip
from warpwise.viz.painter.page import RIGHT, Page
from warpwise.viz.painter.palette import INK, bands

_SIDE, _SQUARES = 8, 4
_PAIR = 2  # the values in a register


def draw(square: int = 0, trans: bool = False) -> Drawing:
    require("square", square, range(_SQUARES))
    require("trans", trans, (False, True))
    page = Page(
        "Eight lanes point at the rows of a square, and all 32 receive a pair from it",
        f"Square {square} of one `ldmatrix`{', transposed' if trans else ''}. Its rows, a to h, "
        "may lie anywhere in shared memory.",
    )
    colours = list(map(tuple, bands(_SIDE)))
    top, height = page.y + 44, _SIDE * 38
    memory, registers = Rect(110, top, 280, height), Rect(510, top, RIGHT - 510, height)

    page.text(memory.left, top - 20, "Pointing: a row is 16 adjacent bytes", 10, align="left", font="bold")
    for row, line in enumerate(memory.rows(_SIDE, gap=10)):
        strip(page, line, [colours[row]] * _SIDE, [_name(row, column) for column in range(_SIDE)])
        y = line.at(0, 0.5)[1]
        page.text(line.left - 40, y, f"lane {_SIDE * square + row}", 9, align="right")
        page.arrow((line.left - 34, y), (line.left - 2, y), INK)

    into = f"Receiving: fragment[{_PAIR * square}] and fragment[{_PAIR * square + 1}]"
    page.text(registers.left, top - 20, into, 10, align="left", font="bold")
    places = [place for line in registers.rows(_SIDE, gap=10) for place in line.columns(WARP // _SIDE)]
    for lane, place in enumerate(places):
        cells = received(lane, square, trans)
        pair = place._replace(left=place.right - 60, width=60)
        page.text(pair.left - 5, pair.at(0, 0.5)[1], f"lane {lane}", 8.5, align="right")
        strip(page, pair, [colours[row] for row, _ in cells], [_name(*cell) for cell in cells])

    y = memory.at(0, 0.5)[1]
    link(page, (memory.right + 14, y), (registers.left - 10, y), "ldmatrix")
    page.y = memory.bottom
    key(
        page,
        {},
        "Each row of memory has a colour. The other three squares are loaded by the same instruction.",
    )
    return page.finish()


def received(lane: int, square: int, trans: bool) -> list[tuple[int, int]]:
    """The row and the column, in the square, of the two values that a lane gets."""
    atom = ldmatrix(_SQUARES, np.float16, trans)
    return [divmod(atom.dst(lane, _PAIR * square + half) % _SIDE**2, _SIDE) for half in range(_PAIR)]


def _name(row: int, column: int) -> str:
    return f"{string.ascii_lowercase[row]}{column}"

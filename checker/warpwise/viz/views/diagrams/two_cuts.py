"""One divide gives every cell two names. `tile` fixes one of them, and `distribute` the other."""

from warpwise.layout import Layout, make_identity_tensor, size
from warpwise.viz.painter.drawing import Colour, Drawing
from warpwise.viz.painter.machine import GLOBAL, Rect, key, require, strip
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import BLANK, INK, ramp

_SEATS = Layout((2, 3), (3, 1))
_ROWS, _COLUMNS = 6, 9
_TILE = 1, 2
_CELL = 40


def draw(thread: int = 1) -> Drawing:
    require("thread", thread, range(size(_SEATS)))
    page = Page(
        "`tile` keeps every place in one tile, and `distribute` one place in every tile",
        f"A {_ROWS}×{_COLUMNS} tensor in tiles of {_SEATS.shape}, with the seating plan {_SEATS} on each.",
    )
    cells, colour = make_identity_tensor((_ROWS, _COLUMNS)), tuple(ramp(size(_SEATS))[thread])
    cuts = [
        (f"tensor.tile({_SEATS.shape}, {_TILE})", cells.tile(_SEATS.shape, _TILE), GLOBAL),
        (f"tensor.distribute(seats, {thread})", cells.distribute(_SEATS, thread), colour),
    ]
    top = page.y + 56
    for left, (call, kept, fill) in zip((80, 560), cuts, strict=True):
        rect = Rect(left, top, _COLUMNS * _CELL, _ROWS * _CELL)
        x = rect.at(0.5, 0)[0]
        page.text(x, top - 34, call, 10, font="code")
        page.text(x, top - 14, f"has the shape {kept.shape}", 9)
        _draw_cut(page, rect, set(kept), fill)
    page.y = top + _ROWS * _CELL + 4
    colours = {"one tile": GLOBAL, "one thread's share": colour}
    key(page, colours, "A thick frame is a tile. T1 is the seat of thread 1.")
    return page.finish()


def _draw_cut(page: Page, rect: Rect, kept: set[tuple[int, int]], fill: Colour) -> None:
    down, across = _SEATS.shape
    for r, line in enumerate(rect.rows(_ROWS)):
        fills = [fill if (r, c) in kept else BLANK for c in range(_COLUMNS)]
        strip(page, line, fills, [f"T{_SEATS(r % down, c % across)}" for c in range(_COLUMNS)])
    for band in rect.rows(_ROWS // down):
        for tile in band.columns(_COLUMNS // across):
            page.frame(*tile, INK, 1.6)

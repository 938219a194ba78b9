"""A product is cut up three times: for blocks, for warps and for `mma`."""

from typing import NamedTuple

from warpwise.ptx import Mma
from warpwise.viz.painter.drawing import Colour, Drawing
from warpwise.viz.painter.machine import (
    GLOBAL,
    REGISTERS,
    SHARED,
    TENSOR_CORES,
    Rect,
    key,
    link,
    require,
)
from warpwise.viz.painter.page import MARGIN, ROOM, Page
from warpwise.viz.painter.palette import BLANK, INK, MUTED

_MMA = Mma("f16")
_BLOCKS, _WARPS = 4, 2  # along each side
_OUT, _STRIP, _GAP = 176, 44, 6  # in pixels


class Level(NamedTuple):
    whole: str
    piece: str
    side: int  # of the whole's part of `out`
    piece_shape: tuple[int, int]
    memory: str  # where its parts of `a` and `b` are
    colour: Colour


def draw(side: int = 32) -> Drawing:
    """A block computes `side` rows and columns of `out`."""
    require("side", side, (32, 64, 128))
    warp_side = side // _WARPS
    levels = [
        Level("The grid", "block", _BLOCKS * side, (side, side), "global memory", GLOBAL),
        Level("One block", "warp", side, (warp_side, warp_side), "shared memory", SHARED),
        Level("One warp", "mma", warp_side, (_MMA.m, _MMA.n), "registers", REGISTERS),
    ]
    page = Page(
        "The same cut is made three times, each in a faster memory",
        "A piece of `out` needs only the rows of `a` level with it, and the columns of `b.T` above it.",
    )
    panels = Rect(MARGIN, page.y + 16, ROOM, 0).columns(len(levels), gap=130)
    outs = [_draw_level(page, panel, level) for panel, level in zip(panels, levels, strict=True)]
    for out, panel, instruction in zip(outs, panels[1:], ("cp.async", "ldmatrix"), strict=False):
        y = out.at(0, 0.5)[1]
        link(page, (out.right + 16, y), (panel.left - 12, y), instruction)
    page.y = outs[0].bottom + 56
    colours = {f"needed, in {level.memory}": level.colour for level in levels}
    key(page, colours | {"one piece of out": TENSOR_CORES}, "The short side of `a` and `b.T` is K.")
    return page.finish()


def reuse(rows: int, columns: int) -> float:
    """The multiply-adds for each value of `a` or `b` that a piece of this shape reads."""
    return rows * columns / (rows + columns)


def _draw_level(page: Page, panel: Rect, level: Level) -> Rect:
    """Returns where `out` is."""
    rows, columns = level.piece_shape
    down, across = level.side // rows, level.side // columns
    page.text(
        panel.left, panel.top, f"{level.whole}: {level.side}×{level.side} of out", 10, INK, "left", "bold"
    )
    out = Rect(panel.left + _STRIP + _GAP, panel.top + 40 + _STRIP + _GAP, _OUT, _OUT)
    a = out._replace(left=panel.left, width=_STRIP)
    b = out._replace(top=panel.top + 40, height=_STRIP)
    page.text(a.at(0.5, 0)[0], a.top - 11, "a", 9.5)
    page.text(b.at(0.5, 0)[0], b.top - 11, "b.T", 9.5)
    for row, rect in enumerate(a.rows(down)):
        page.box(*rect, level.colour if row == down - 1 else BLANK, MUTED)
    for column, rect in enumerate(b.columns(across)):
        page.box(*rect, level.colour if column == across - 1 else BLANK, MUTED)
    pieces = [piece for band in out.rows(down) for piece in band.columns(across)]
    for piece in pieces:
        page.box(*piece, TENSOR_CORES if piece is pieces[-1] else BLANK, MUTED)
    page.text(panel.left, out.bottom + 20, f"Each {level.piece} makes {rows}×{columns}:", 9, align="left")
    uses = f"{reuse(rows, columns):.3g} multiply-adds a value read"
    page.text(panel.left, out.bottom + 38, uses, 9, align="left")
    return out

"""A cluster makes one tile of a product: each block takes a part of K, and adds up some warps' rows."""

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import GLOBAL, SHARED, TENSOR_CORES, Rect, caption, key, link, part, require
from warpwise.viz.painter.page import RIGHT, Page
from warpwise.viz.painter.palette import INK, MUTED

_WARPS = 4  # of a tile with 64 rows
_LEFT, _ROW, _TILE_WIDTH = 150, 22, 120


def draw(splits: int = 2, turns: int = 7) -> Drawing:
    """The tile's `turns` are shared among `splits` blocks."""
    require("splits", splits, (2, 4))
    require("turns", turns, range(4, 17))
    page = Page(
        "Each block takes a part of K, and then the parts are added up",
        f"One tile of out, with 64 rows, made by a cluster of {splits} blocks in {turns} turns.",
    )
    along_k = Rect(_LEFT, page.y + 14, RIGHT - _LEFT, 26)
    caption(page, along_k, "turns along K")
    cells = along_k.columns(turns, gap=4)
    for turn, cell in enumerate(cells):
        part(page, cell, GLOBAL, "", str(turn))
    tiles = []
    for rank, column in enumerate(along_k.columns(splits)):
        first, last = cells[turns * rank // splits], cells[turns * (rank + 1) // splits - 1]
        below = along_k.bottom + 8
        page.line([(first.left, below), (last.right, below)], INK, 1.6)
        tiles.append(Rect(column.at(0.5, 0)[0] - _TILE_WIDTH / 2, below + 56, _TILE_WIDTH, _WARPS * _ROW))
        link(page, ((first.left + last.right) / 2, below), (tiles[-1].at(0.5, 0)[0], tiles[-1].top - 22))
        page.text(tiles[-1].at(0.5, 0)[0], tiles[-1].top - 11, f"block {rank}", 9.5, font="bold")
        for warp, rows in enumerate(tiles[-1].rows(_WARPS)):
            owner = warp % splits
            fate = "keeps" if owner == rank else f"sends to {owner}"
            part(page, rows, TENSOR_CORES if owner == rank else SHARED, "", f"warp {warp} {fate}")
    caption(page, tiles[0]._replace(left=_LEFT), "partial sums")
    out = Rect(along_k.at(0.5, 0)[0] - 150, tiles[0].bottom + 56, 300, _WARPS * _ROW)
    caption(page, out._replace(left=_LEFT), "the tile of out")
    for warp, rows in enumerate(out.rows(_WARPS)):
        stored = f"rows {16 * warp} to {16 * warp + 15}: added up and stored by block {warp % splits}"
        part(page, rows, TENSOR_CORES, "", stored)
    for rank, tile in enumerate(tiles):
        page.arrow(tile.at(0.5, 1), out.at((rank + 0.5) / splits, 0), MUTED, thickness=1.4)
    page.y = out.bottom + 4
    key(page, {"rows that the block owns": TENSOR_CORES, "rows that go to another's shared memory": SHARED})
    return page.finish()

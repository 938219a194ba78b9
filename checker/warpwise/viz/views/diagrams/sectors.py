"""The sectors of global memory that one load of a warp moves."""

import numpy as np

from warpwise.hardware import LINE, SECTOR, WARP, ceil_div
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CORES, WAITING, Rect, caption, key, require, strip
from warpwise.viz.painter.page import RIGHT, Page
from warpwise.viz.painter.palette import BLANK, INK

_FLOAT = 4
_PER_SECTOR, _PER_LINE = SECTOR // _FLOAT, LINE // _FLOAT
_LEFT, _ROW = 110, 21


def draw(stride: int = 4, offset: int = 0) -> Drawing:
    """The load is `a[stride * lane + offset]`."""
    require("stride", stride, range(17))
    require("offset", offset, range(_PER_LINE))
    page = Page(
        f"Memory moves whole sectors of {SECTOR} bytes, however little of one is wanted",
        "One warp loads a float for each lane. A number is the lane that wants that float.",
    )
    for each in dict.fromkeys([(1, 0), (stride, offset)]):
        _draw_load(page, *each)
    colours = {"wanted": CORES, "moved for nothing": BLANK, "not moved": WAITING}
    key(page, colours, f"A thick frame is a sector: {_PER_SECTOR} floats. Memory runs on from row to row.")
    return page.finish()


def _draw_load(page: Page, stride: int, offset: int) -> None:
    wanted = stride * np.arange(WARP) + offset
    moved = set((wanted // _PER_SECTOR).tolist())
    index = f"{stride} * lane" if stride != 1 else "lane"
    index += f" + {offset}" if offset else ""
    share = len(set(wanted.tolist())) / (len(moved) * _PER_SECTOR)
    page.heading(f"a[{index}]: sectors moved: {len(moved)}, of which {share:.0%} is wanted")
    labels = {cell: str(lane) if stride else "all" for lane, cell in enumerate(wanted.tolist())}
    for row in range(ceil_div(int(wanted.max()) + 1, _PER_LINE)):
        cells = range(row * _PER_LINE, (row + 1) * _PER_LINE)
        rect = Rect(_LEFT, page.y, RIGHT - _LEFT, _ROW)
        caption(page, rect, f"a[{cells.start}:{cells.stop}]")
        fills = [
            CORES if cell in labels else BLANK if cell // _PER_SECTOR in moved else WAITING for cell in cells
        ]
        strip(page, rect, fills, [labels.get(cell, "") for cell in cells])
        for sector in rect.columns(LINE // SECTOR):
            page.frame(*sector, INK, 1.2)
        page.y += _ROW + 3

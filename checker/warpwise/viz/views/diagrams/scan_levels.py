"""A scan of more than one block: tiles, the scan of their totals, and the carry that each tile gets."""

import numpy as np

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CORES, GLOBAL, SHARED, Rect, caption, key, link, require, strip
from warpwise.viz.painter.page import Page

_VALUES = np.array([3, 1, 4, 1, 5, 2, 2, 6, 5, 3, 5, 1, 2, 7, 1, 3])
_LEFT, _WIDTH, _CELL, _DROP = 250, 700, 26, 36


def draw(tile: int = 4) -> Drawing:
    require("tile", tile, (2, 4, 8))
    page = Page(
        "A tile needs one number from all those before it", f"Here a block has a tile of {tile} elements."
    )
    scans = _VALUES.reshape(-1, tile).cumsum(axis=1)
    sums = scans[:, -1].cumsum()
    carries = np.append(0, sums[:-1])
    rows = [Rect(_LEFT, page.y + 10 + row * (_CELL + _DROP), _WIDTH, _CELL) for row in range(5)]
    names = ["a", "launch 1 scans each tile", "and stores its total in `sums`", "launch 2 scans `sums`"]
    for row, name in zip(rows, [*names, "launch 3 adds the carry"], strict=True):
        caption(page, row, name)
    tiles = [row.columns(len(scans), gap=16) for row in rows]
    for number, (given, scanned, total, summed, result) in enumerate(zip(*tiles, strict=True)):
        strip(page, given, [GLOBAL] * tile, list(_VALUES[number * tile :][:tile]))
        last = strip(page, scanned, [GLOBAL] * (tile - 1) + [SHARED], list(scans[number]))[-1]
        total, summed = (last._replace(top=each.top) for each in (total, summed))
        strip(page, total, [SHARED], [scans[number, -1]])
        strip(page, summed, [CORES], [sums[number]])
        strip(page, result, [GLOBAL] * tile, list(scans[number] + carries[number]))
        for above, below in (given, scanned), (last, total), (total, summed):
            link(page, above.at(0.5, 1), below.at(0.5, 0))
        if number + 1 < len(scans):
            link(page, summed.at(1, 1), tiles[-1][number + 1].at(0.5, 0))
    page.y = rows[-1].bottom
    key(page, {"a tile's total": SHARED, "the next tile's carry": CORES}, "The first tile has no carry.")
    return page.finish()

"""One pass of a radix sort: count each chunk's digits, scan the table, and scatter."""

import numpy as np

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CACHE, CORES, SHARED, Rect, caption, key, require, strip
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import MUTED

_KEYS = np.array([21, 2, 10, 11, 22, 0, 12, 20, 1, 10])
_COLOURS = [SHARED, CORES, CACHE]
_CHUNKS, _LEFT, _WIDTH, _CELL = 2, 250, 700, 28


def draw(digit: int = 0) -> Drawing:
    """The keys are written in base 3. `digit` 0 is the right-hand one."""
    require("digit", digit, (0, 1))
    keys = _KEYS[np.argsort(_KEYS % 10, kind="stable")] if digit else _KEYS
    digits = keys // 10**digit % 10
    table = np.stack([np.bincount(chunk, minlength=3) for chunk in np.split(digits, _CHUNKS)], axis=1).ravel()
    page = Page(
        f"Pass {digit + 1} of 2 sorts by the {'left' if digit else 'right'}-hand digit",
        "A digit here is 0, 1 or 2. Keys with the same digit stay in the order that they had.",
    )
    top = page.y + 26
    given, counts, ends, starts, result = (
        Rect(_LEFT, top + y, _WIDTH, _CELL) for y in (0, 70, 108, 146, 216)
    )
    for number, chunk in enumerate(given.columns(_CHUNKS, gap=16)):
        own = np.array_split(np.arange(len(keys)), _CHUNKS)[number]
        strip(page, chunk, [_COLOURS[each] for each in digits[own]], [f"{each:02}" for each in keys[own]], 10)
        page.text(chunk.at(0.5, 0)[0], top - 11, f"chunk {number}", 8.5, MUTED)
    fills = [_COLOURS[entry // _CHUNKS] for entry in range(len(table))]
    for entry, cell in enumerate(strip(page, counts, fills, list(table), 10)):
        name = f"digit {entry // _CHUNKS}, chunk {entry % _CHUNKS}"
        page.text(cell.at(0.5, 0)[0], cell.top - 11, name, 8.5, MUTED)
    strip(page, ends, fills, list(table.cumsum()), 10)
    strip(page, starts, fills, list(table.cumsum() - table), 10)
    order = np.argsort(digits, kind="stable")
    labels = [f"{each:02}" for each in keys[order]]
    for place, cell in enumerate(strip(page, result, [_COLOURS[each] for each in digits[order]], labels, 10)):
        page.text(cell.at(0.5, 0)[0], cell.top - 11, str(place), 8.5, MUTED)
    names = (
        "the keys",
        "1. count, into the table",
        "2. scan the table",
        "so those keys start at",
        "3. scatter",
    )
    for row, name in zip((given, counts, ends, starts, result), names, strict=True):
        caption(page, row, name)
    page.y = result.bottom
    key(page, {f"digit {number}": colour for number, colour in enumerate(_COLOURS)})
    return page.finish()

"""Eight weights of 4 bits in one word, and how each becomes a float again."""

import numpy as np

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import GLOBAL, REGISTERS, Rect, caption, key, strip
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import MUTED

_WORD, _SCALE = 0x5C8F0A73, 0.25
_LEFT, _WIDTH, _CELL = 250, 700, 30


def draw() -> Drawing:
    page = Page(
        f"The word 0x{_WORD:08X} holds eight weights",
        f"Their group's scale is {_SCALE}. Weight 0 is in the lowest bits, on the right.",
    )
    numbers = np.arange(8)[::-1]
    bits = _WORD >> 4 * numbers & 15
    rows = {
        "in global memory": (GLOBAL, [f"{each:04b}" for each in bits]),
        "(word >> 4 * k) & 15": (REGISTERS, list(bits)),
        "less 8": (REGISTERS, list(bits - 8)),
        "times the scale": (REGISTERS, [f"{each:g}" for each in (bits - 8) * _SCALE]),
    }
    top = page.y + 28
    for number, (name, (colour, labels)) in enumerate(rows.items()):
        row = Rect(_LEFT, top + number * (_CELL + 8), _WIDTH, _CELL)
        cells = strip(page, row, [colour] * 8, labels, 10)
        caption(page, row, name)
    for k, cell in zip(numbers, cells, strict=True):
        page.text(cell.at(0.5, 0)[0], top - 11, f"k = {k}", 8.5, MUTED)
    page.y = row.bottom
    key(page, {"4 bytes in memory": GLOBAL, "32 bytes, but only ever in registers": REGISTERS})
    return page.finish()

"""A grid runs in waves, and the last may leave most of the card idle."""

import numpy as np

from warpwise.diagnostics.wording import plural
from warpwise.hardware import H100_MULTIPROCESSORS, ceil_div
from warpwise.viz.painter.cells import Cells, Style
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CORES, WAITING, Rect, caption, key, require
from warpwise.viz.painter.page import RIGHT, Page
from warpwise.viz.painter.palette import BLANK

_LEFT, _MOST_WAVES = 150, 8
_STYLE = Style(index_size=7, above=8, beside=4, row_room=12)


def draw(blocks: int = 560, per_sm: int = 2) -> Drawing:
    """`per_sm` is how many blocks an SM holds at once."""
    require("per_sm", per_sm, range(1, 9))
    wave = per_sm * H100_MULTIPROCESSORS
    require("blocks", blocks, range(1, _MOST_WAVES * wave + 1))
    waves = ceil_div(blocks, wave)
    share = blocks / (waves * wave)
    page = Page(
        f"{plural(blocks, 'block')}: {plural(waves, 'wave')}, with the card {share:.0%} full",
        f"A wave is as many blocks as the card holds at once: "
        f"{H100_MULTIPROCESSORS} SMs × {per_sm} = {wave:,}. Each column is an SM, and time runs down.",
    )
    page.y += 24
    height = min(14 * per_sm + 14, 400 / waves)
    for number in range(waves):
        count = min(wave, blocks - number * wave)
        is_busy = np.arange(wave).reshape(per_sm, H100_MULTIPROCESSORS) < count
        rect = Rect(_LEFT, page.y, RIGHT - _LEFT, height)
        caption(page, rect, f"wave {number + 1}: {plural(count, 'block')}")
        size = rect.width / H100_MULTIPROCESSORS, height / per_sm
        cells = Cells.at(page, rect.left, rect.top, is_busy.shape, *size, _STYLE)
        cells.fill(np.where(is_busy[..., None], CORES, WAITING))
        cells.outline_each(np.ones_like(is_busy), BLANK, 0.8)
        if number == 0:
            cells.name_columns(lambda sm: f"SM {sm}", room=60)
        page.y += height + 8
    remark = "This assumes blocks of equal length. Really, a block starts as soon as any place comes free."
    key(page, {"a block": CORES, "an empty place": WAITING}, remark)
    return page.finish()

"""A grid's blocks, and how a card hands them to its SMs."""

import heapq

import numpy as np

from warpwise.diagnostics.wording import plural
from warpwise.hardware import H100_MULTIPROCESSORS
from warpwise.viz.painter.drawing import Colour, Drawing
from warpwise.viz.painter.machine import WAITING, Rect, Timeline, caption, key, require, strip
from warpwise.viz.painter.page import RIGHT, Page
from warpwise.viz.painter.palette import bands

_THREADS, _PLACES = 4, 2  # in a block; for blocks, in an SM
_LEFT = 130


def draw(blocks: int = 8, sms: int = 3) -> Drawing:
    require("blocks", blocks, range(1, 13))
    require("sms", sms, range(1, 7))
    page = Page("Each block runs on one SM. Blocks that do not fit wait their turn.")
    colours = [tuple(colour) for colour in bands(blocks)]
    page.heading(f"What you launch: kernel[{blocks}, {_THREADS}], a grid of {plural(blocks, 'block')}")
    _draw_grid(page, colours)
    page.heading(
        f"What runs it: a toy card with {plural(sms, 'SM')}, and room for {_PLACES} such blocks in each"
    )
    runs = placed(blocks, sms)
    timeline = Timeline(page, end=max(stop for *_, stop in placed(blocks, 1)))  # the same scale for any card
    for sm in range(sms):
        page.y += 6
        for place in range(sm, sms * _PLACES, sms):
            bars = [
                (start, stop, colours[block], f"block {block}")
                for block, (where, start, stop) in enumerate(runs)
                if where == place
            ]
            timeline.row(f"SM {sm}", [(0, timeline.end, WAITING, ""), *bars])
    timeline.axis()
    remark = (
        f"Grey is room that stands empty. This is one order of many. An H100 has {H100_MULTIPROCESSORS} SMs."
    )
    key(page, {}, remark)
    return page.finish()


def placed(blocks: int, sms: int) -> list[tuple[int, float, float]]:
    """The place, the start and the end of each block. A waiting block takes the first place to come free."""
    lengths = np.random.default_rng(1).uniform(0.8, 1.2, blocks)
    free = [(0.0, place) for place in range(sms * _PLACES)]
    runs = []
    for length in lengths.tolist():
        start, place = heapq.heappop(free)
        runs.append((place, start, start + length))
        heapq.heappush(free, (start + length, place))
    return runs


def _draw_grid(page: Page, colours: list[Colour]) -> None:
    width = min(RIGHT - _LEFT, 130 * len(colours))
    names, threads = Rect(_LEFT, page.y + 4, width, 44).rows(2)
    caption(page, names, "blockIdx.x")
    caption(page, threads, "threadIdx.x")
    rects = zip(names.columns(len(colours), gap=8), threads.columns(len(colours), gap=8), strict=True)
    for block, (name, cells) in enumerate(rects):
        strip(page, name, [colours[block]], [block], 9.5)
        strip(page, cells, [colours[block]] * _THREADS, range(_THREADS))
    page.y = threads.bottom + 8

"""The banks of shared memory, and the turns that one load of a warp takes."""

from collections import defaultdict

from warpwise.diagnostics.wording import plural
from warpwise.hardware import BANKS, WARP
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CORES, SHARED, Rect, caption, key, require, strip
from warpwise.viz.painter.page import RIGHT, Page
from warpwise.viz.painter.palette import BLANK, MUTED

_LEFT, _ROW = 120, 21


def draw(stride: int = 2) -> Drawing:
    """The load is `cache[stride * lane]`."""
    require("stride", stride, range(1, 9))
    lane_at = {stride * lane: lane for lane in range(WARP)}
    queues = queues_of(list(lane_at))
    turns = max(map(len, queues.values()))
    page = Page(
        f"Each of shared memory's {BANKS} banks serves one word at a time",
        f"One warp loads cache[{stride} * lane].",
    )
    page.heading("Where the words lie: each column is a bank, and a number is the lane that wants that word")
    _name_banks(page)
    for first in range(0, max(lane_at) + 1, BANKS):
        lanes = [lane_at.get(first + bank) for bank in range(BANKS)]
        _draw_row(page, f"cache[{first}:{first + BANKS}]", lanes, is_memory=True)
    page.heading(f"How they are served: in {plural(turns, 'wavefront')}, as many as the busiest bank needs")
    _name_banks(page)
    for turn in range(turns):
        lanes = [lane_at[queues[bank][turn]] if turn < len(queues[bank]) else None for bank in range(BANKS)]
        _draw_row(page, f"wavefront {turn + 1}", lanes, is_memory=False)
    key(page, {"wanted": CORES, "another word": SHARED, "an idle bank": BLANK})
    return page.finish()


def queues_of(words: list[int]) -> dict[int, list[int]]:
    """The words that each bank has to serve."""
    queues = defaultdict(list)
    for word in words:
        queues[word % BANKS].append(word)
    return queues


def _name_banks(page: Page) -> None:
    rect = Rect(_LEFT, page.y, RIGHT - _LEFT, 16)
    caption(page, rect, "bank")
    for bank, cell in enumerate(rect.columns(BANKS)):
        page.text(*cell.at(0.5, 0.5), str(bank), 7, MUTED)
    page.y = rect.bottom


def _draw_row(page: Page, name: str, lanes: list[int | None], is_memory: bool) -> None:
    rect, unwanted = Rect(_LEFT, page.y, RIGHT - _LEFT, _ROW), SHARED if is_memory else BLANK
    caption(page, rect, name)
    fills = [unwanted if lane is None else CORES for lane in lanes]
    strip(page, rect, fills, ["" if lane is None else lane for lane in lanes])
    page.y += _ROW

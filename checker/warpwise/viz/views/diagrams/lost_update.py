"""Two threads that add 1 to one cell, with plain accesses and with atomics."""

from itertools import pairwise

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CACHE, CORES, GLOBAL, WAITING, Timeline, key
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import BLANK

_BEFORE = 5
_STARTS = (0, 1)  # The second thread comes a moment after the first.
_STEPS = 3  # read, add, write


def draw() -> Drawing:
    page = Page("An update takes three steps, and another thread can come between them")
    timeline = Timeline(page, end=len(_STARTS) * _STEPS + 1, row_height=24)

    values = _draw_cell_after(timeline, "bins[k] += 1", _STARTS)
    for thread, (start, value) in enumerate(zip(_STARTS, values, strict=True)):
        steps = [(GLOBAL, f"read {value}"), (CORES, "add 1"), (GLOBAL, f"write {value + 1}")]
        timeline.row(f"thread {thread}", [(start + n, start + n + 1, *step) for n, step in enumerate(steps)])

    turns = tuple(_STEPS * thread for thread in range(len(_STARTS)))
    values = _draw_cell_after(timeline, "An atomic add", turns)
    for thread, (start, turn, value) in enumerate(zip(_STARTS, turns, values, strict=True)):
        update = turn, turn + _STEPS, CACHE, f"read {value}, add 1 and write {value + 1}, as one"
        timeline.row(f"thread {thread}", [(start, turn, WAITING, "waits its turn"), update])
    timeline.axis()
    key(page, {}, "An atomic on global memory is sent to the L2 cache, which does the addition itself.")
    return page.finish()


def _draw_cell_after(timeline: Timeline, title: str, reads_at: tuple[int, ...]) -> list[int]:
    """Draws what the cell holds, if the threads read it at these times. Returns what each reads."""
    history, seen = {0: _BEFORE}, []
    for time in reads_at:
        seen.append(history[max(since for since in history if since <= time)])
        history[time + _STEPS] = seen[-1] + 1
    timeline.page.heading(f"{title}, from two threads: {_BEFORE} becomes {seen[-1] + 1}")
    spans = pairwise([*history, timeline.end])
    timeline.row(
        "the cell holds", [(since, until, BLANK, str(history[int(since)])) for since, until in spans]
    )
    timeline.page.y += 4
    return seen

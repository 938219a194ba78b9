"""Four threads that pass values to their left, with a barrier and without."""

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CONTROL, GLOBAL, SHARED, Timeline, key
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import ALARM, INK

_LOADED = (2, 6, 3, 4.5)  # when each thread's value happens to arrive from global memory
_ACCESS = 2  # how long a read or a write is drawn


def draw() -> Drawing:
    page = Page(
        "A barrier holds every thread until the slowest has arrived",
        "Each thread writes its own cell of `box`, and then reads its neighbour's. This is one timing of "
        "many.",
    )
    written = [loaded + _ACCESS for loaded in _LOADED]
    timeline = Timeline(page, end=max(written) + 2 * _ACCESS)
    page.heading("With no barrier")
    _draw_threads(timeline, written, reads_at=written)
    page.heading("With a barrier")
    top = page.y
    _draw_threads(timeline, written, reads_at=[max(written)] * len(written))
    x = timeline.x(max(written))
    page.line([(x, top - 4), (x, page.y + 1)], INK, 2.2)
    timeline.axis()
    colours = {"global memory": GLOBAL, "shared memory": SHARED, "waiting at the barrier": CONTROL}
    key(page, colours | {"too early: it gets garbage": ALARM})
    return page.finish()


def _draw_threads(timeline: Timeline, written: list[float], reads_at: list[float]) -> None:
    for t, (loaded, read) in enumerate(zip(_LOADED, reads_at, strict=True)):
        neighbour = (t + 1) % len(_LOADED)
        bars = [
            (0, loaded, GLOBAL, f"read a[{t}]"),
            (loaded, written[t], SHARED, f"write box[{t}]"),
            (written[t], read, CONTROL, "wait"),
            (read, read + _ACCESS, SHARED, f"read box[{neighbour}]"),
        ]
        *_, reading = timeline.row(f"thread {t}", bars)
        if read < written[neighbour]:
            timeline.page.frame(*reading, ALARM, 2.2)

"""`cp.async` beside a load and a store: the way that the data takes, and what the thread does meanwhile."""

from warpwise.hardware import H100
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import (
    COPY_ENGINE,
    CORES,
    GLOBAL,
    REGISTERS,
    SHARED,
    WAITING,
    Rect,
    Timeline,
    key,
    link,
    part,
    require,
)
from warpwise.viz.painter.page import RIGHT, Page

_NARROWEST = 490  # that the three memories' names fit


def draw(work: int = 500) -> Drawing:
    """The thread has `work` cycles of other things to do, which do not need the tile."""
    require("work", work, range(1001))
    latency = round(H100.dram_latency)
    page = Page(
        "`cp.async` goes past the registers, so the thread need not wait for it",
        f"A thread brings 16 bytes to shared memory, which takes {latency} cycles, and has {work} cycles of "
        "other work.",
    )
    timeline = Timeline(page, end=latency + work, row_height=24)

    page.heading(f"A load and a store, and then the work: {latency + work:,} cycles")
    source, registers, target = _draw_ends(page, timeline)
    part(page, registers, REGISTERS, "registers")
    link(page, source.at(1, 0.5), registers.at(0, 0.5), "load")
    link(page, registers.at(1, 0.5), target.at(0, 0.5), "store")
    timeline.row("the data", [(0, latency, COPY_ENGINE, "on its way")])
    waiting = (0, latency, WAITING, "waits at the store, which needs the value")
    timeline.row("the thread", [waiting, (latency, latency + work, CORES, "other work")])

    page.y += 8
    page.heading(f"`cp.async`, then the work, and then a wait: {max(latency, work):,} cycles")
    source, _, target = _draw_ends(page, timeline)
    link(page, source.at(1, 0.5), target.at(0, 0.5), "cp.async")
    timeline.row("the data", [(0, latency, COPY_ENGINE, "on its way")])
    timeline.row("the thread", [(0, work, CORES, "other work"), (work, max(latency, work), WAITING, "waits")])
    timeline.axis()
    key(page, {"in flight": COPY_ENGINE, "working": CORES, "waiting": WAITING})
    return page.finish()


def _draw_ends(page: Page, timeline: Timeline) -> list[Rect]:
    """Returns the places of global memory, of the registers and of shared memory."""
    # They take the span of the data's bar, so that they do not seem to lie later in time.
    width = max((RIGHT - timeline.left) * H100.dram_latency / timeline.end, _NARROWEST)
    places = Rect(timeline.left, page.y + 8, width, 44).columns(3, gap=width / 8)
    part(page, places[0], GLOBAL, "global memory")
    part(page, places[2], SHARED, "shared memory")
    page.y = places[0].bottom + 14
    return places

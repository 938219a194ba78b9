"""Why more warps help: while one waits for a load, the scheduler runs another."""

import heapq

from warpwise.hardware import H100, H100_CAPABILITY, MULTIPROCESSORS, WARP_SCHEDULERS
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CORES, GLOBAL, WAITING, Timeline, key, require
from warpwise.viz.painter.page import Page

_MOST_WARPS = MULTIPROCESSORS[H100_CAPABILITY].warps // WARP_SCHEDULERS
_LOADS_DRAWN = 3.5


def draw(warps: int = 4, work: int = 100) -> Drawing:
    """Each of the `warps` issues `work` instructions, and then waits for a load from global memory."""
    require("warps", warps, range(1, _MOST_WARPS + 1))
    require("work", work, range(10, 1001))
    latency = round(H100.dram_latency)
    page = Page(
        "While one warp waits, the scheduler runs another",
        f"Each warp issues {work} instructions, one in a cycle, and then waits {latency} cycles for a load.",
    )
    timeline = Timeline(page, end=_LOADS_DRAWN * (latency + work), row_height=18 if warps <= 12 else 15)
    for count in sorted({1, warps}):
        busy = min(1, count * work / (work + latency))
        page.heading(f"{count} warp{'s' if count > 1 else ''}: the scheduler is busy {busy:.0%} of the time")
        page.y += 2
        _draw_warps(timeline, turns(count, work, latency, timeline.end), work, latency)
    timeline.axis(f"{timeline.end:,.0f} cycles")
    colours = {"issuing instructions": CORES, "waiting for its load": GLOBAL, "idle, or ready": WAITING}
    key(page, colours, f"An SM has {WARP_SCHEDULERS} schedulers, each with room for {_MOST_WARPS} warps.")
    return page.finish()


def turns(warps: int, work: int, latency: int, end: float) -> list[list[int]]:
    """When each warp's turns start, if the scheduler always takes the one that has been ready the longest."""
    starts: list[list[int]] = [[] for _ in range(warps)]
    ready = [(0, warp) for warp in range(warps)]
    now = 0
    while True:
        since, warp = heapq.heappop(ready)
        now = max(now, since)
        if now >= end:
            return starts
        starts[warp].append(now)
        now += work
        heapq.heappush(ready, (now + latency, warp))


def _draw_warps(timeline: Timeline, starts: list[list[int]], work: int, latency: int) -> None:
    background = (0, timeline.end, WAITING, "")
    for warp, times in enumerate(starts):
        issuing = [(time, time + work, CORES, "") for time in times]
        loading = [(time + work, time + work + latency, GLOBAL, "load") for time in times]
        timeline.row(f"warp {warp}", [background, *issuing, *loading])
    timeline.page.y += 4
    issued = [(time, time + work, CORES, str(warp)) for warp, times in enumerate(starts) for time in times]
    timeline.row("the scheduler", [background, *issued])

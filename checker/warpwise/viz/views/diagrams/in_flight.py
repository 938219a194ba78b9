"""Little's law: to move so many bytes in a second, so many must be on their way at any moment."""

from warpwise.hardware import H100, H100_CAPABILITY, H100_MULTIPROCESSORS, MAX_ACCESS, MULTIPROCESSORS, WARP
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import GLOBAL, WAITING, Timeline, key, require
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import INK

_MOST_THREADS = MULTIPROCESSORS[H100_CAPABILITY].warps * WARP
_FLOAT = 4


def draw(threads: int = 256) -> Drawing:
    """`threads` are those on each SM."""
    require("threads", threads, range(WARP, _MOST_THREADS + 1, WARP))
    seconds = H100.dram_latency / H100.clock
    needed = H100.dram_bytes * seconds / H100_MULTIPROCESSORS
    page = Page(
        "Memory runs at full speed only if enough bytes are on their way",
        f"{H100.dram_bytes / 1e9:,.0f} GB in a second × {seconds * 1e9:.0f} ns of latency "
        f"÷ {H100_MULTIPROCESSORS} SMs = about {round(needed, -2):,.0f} bytes, for each SM at every moment.",
    )
    ways = {
        f"{threads:,} threads, a float each": threads * _FLOAT,
        "wider: a vector each": threads * MAX_ACCESS,
        "unrolled too: two vectors each": threads * 2 * MAX_ACCESS,
        f"or {_MOST_THREADS:,} threads, a float each": _MOST_THREADS * _FLOAT,
    }
    bars = Timeline(page, end=1.35 * needed, left=230, row_height=26)
    x, top = bars.x(needed), page.y + 28
    page.text(x, top - 12, "enough", 9, font="bold")
    page.y = top + 6
    for name, in_flight in ways.items():
        (rect, _) = bars.row(name, [(0, needed, WAITING, ""), (0, min(in_flight, needed), GLOBAL, "")])
        words = f"{in_flight:,} bytes: at most {min(in_flight / needed, 1):.0%}"
        page.text(x + 10, rect.at(0, 0.5)[1], words, 9, align="left")
    page.line([(x, top), (x, page.y + 3)], INK, 1.6)
    key(page, {"bytes in flight": GLOBAL}, "The share of the memory's speed that each can reach, on an H100.")
    return page.finish()

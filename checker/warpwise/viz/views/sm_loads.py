"""What each SM of a small card loads from global memory, during a host function's launches."""

from collections.abc import Sequence

from warpwise.host.journal import Launch
from warpwise.viz.painter.drawing import Colour
from warpwise.viz.painter.machine import CORES, Timeline
from warpwise.viz.painter.page import Page

Bar = tuple[float, float, Colour, str]


def draw_sm_loads(page: Page, launches: Sequence[Launch], sms: int) -> None:
    rows: list[list[Bar]] = [[] for _ in range(sms)]
    end = 0
    for launch in launches:
        start = end  # A launch waits for the busiest SM of the one before.
        for bars, blocks in zip(rows, launch.workload.loads_by_sm(sms), strict=True):
            left = start
            for block, nbytes in blocks.items():
                bars.append((left, left + nbytes, CORES, f"block {block}: {nbytes:,} bytes"))
                left += nbytes
            end = max(end, left)
    page.heading(f"What each SM loads from global memory: the busiest, {end:,} bytes")
    timeline = Timeline(page, max(end, 1), left=115, row_height=22)
    for number, bars in enumerate(rows):
        timeline.row(f"SM {number}", bars)
    timeline.axis("bytes")

"""Where each lane's value comes from, in a shuffle."""

from collections.abc import Callable

from warpwise.hardware import WARP
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import Rect, caption, key, require, strip
from warpwise.viz.painter.page import RIGHT, Page
from warpwise.viz.painter.palette import MUTED, ramp

SOURCES: dict[str, Callable[[int, int], int]] = {
    "down": lambda lane, n: lane + n if lane + n < WARP else lane,
    "up": lambda lane, n: lane - n if lane >= n else lane,
    "xor": lambda lane, n: lane ^ n,
}
_LEFT, _CELL, _DROP = 70, 22, 44


def draw(n: int = 4) -> Drawing:
    require("n", n, range(1, WARP))
    page = Page(
        "In a shuffle, each lane gets a value straight from another lane's register",
        "Here each lane offers its own number, so what it gets says where that came from.",
    )
    colours = [tuple(colour) for colour in ramp(WARP)]
    for kind, source_of in SOURCES.items():
        page.heading(f"{kind}, by {n}")
        offers = Rect(_LEFT, page.y, RIGHT - _LEFT, _CELL)
        gets = offers._replace(top=offers.bottom + _DROP)
        sources = [source_of(lane, n) for lane in range(WARP)]
        caption(page, offers, "offers")
        caption(page, gets, "gets")
        above = strip(page, offers, colours, range(WARP))
        below = strip(page, gets, [colours[source] for source in sources], sources)
        for lane, source in enumerate(sources):
            page.arrow(
                above[source].at(0.5, 1), below[lane].at(0.5, 0), MUTED, thickness=0.8, dashed=source == lane
            )
        page.y = gets.bottom + 4
    key(
        page,
        {},
        "Lane 0 is on the left. A dashed arrow is a lane with nobody that far away: it gets its own value.",
    )
    return page.finish()

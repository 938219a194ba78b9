"""A loop's rounds one after another, beside a kernel's threads all at once."""

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import Timeline, key, require
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import ramp

_SLOWER = 2  # how much longer a thread is drawn than a round


def draw(elements: int = 8) -> Drawing:
    require("elements", elements, range(2, 17))
    page = Page("A kernel is a loop's body, with a thread for each round")
    timeline = Timeline(page, end=max(elements, 2 * _SLOWER))
    colours = [tuple(colour) for colour in ramp(elements)]
    page.heading("A loop on a CPU")
    timeline.row("one core", [(i, i + 1, colours[i], f"out[{i}]") for i in range(elements)])
    page.heading("A kernel on a GPU")
    for i in range(elements):
        start = (3 * i + 2) % 5 / 10  # They do not start together, or in order.
        timeline.row(f"thread {i}", [(start, start + _SLOWER, colours[i], f"out[{i}]")])
    timeline.axis()
    key(
        page,
        {},
        "This is a sketch. Each thread is slower than a CPU's core, but they do not wait for each other.",
    )
    return page.finish()

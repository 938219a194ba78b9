"""One `wgmma` from the staging of its tiles to the use of its result, and what is off limits meanwhile."""

from itertools import accumulate

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import (
    CONTROL,
    CORES,
    REGISTERS,
    SHARED,
    TENSOR_CORES,
    WAITING,
    Timeline,
    key,
)
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import MUTED

# What the threads do, in order, with the width at which each is drawn.
_STEPS = [
    ("store the tiles", 10, CORES),
    ("proxy fence", 9, CONTROL),
    ("barrier", 6, CONTROL),
    ("wgmma fence", 10, CONTROL),
    ("start", 5, CORES),
    ("commit", 6, CONTROL),
    ("other work", 9, CORES),
    ("wait", 11, WAITING),
    ("read the result", 11, CORES),
]
_REASONS = {
    "proxy fence": ("the tensor cores will", "see my stores"),
    "barrier": ("everybody has", "got this far"),
    "wgmma fence": ("I have let go", "of the registers"),
    "commit": ("the products so far", "are one group"),
    "wait": ("until the group", "is over"),
}


def draw() -> Drawing:
    page = Page(
        "From the start to the wait, the tiles and the accumulator are not yours",
        "The call only starts the product. The threads go on, and the tensor cores work beside them.",
    )
    edges = list(accumulate((width for _, width, _ in _STEPS), initial=0))
    spans = {name: (edges[n], edges[n + 1]) for n, (name, _, _) in enumerate(_STEPS)}
    started, over, end = spans["start"][0], spans["wait"][1], edges[-1]
    timeline = Timeline(page, end, row_height=34)

    page.y += 86
    for number, (name, lines) in enumerate(_REASONS.items()):
        x = timeline.x(sum(spans[name]) / 2)
        bottom = page.y - (52 if number % 2 else 18)  # neighbours take turns, so that each has room
        for line, text in enumerate(reversed(lines)):
            page.text(x, bottom - 14 * line, text, 8.5)
        page.line([(x, bottom + 9), (x, page.y)], MUTED)
    timeline.row("the threads", [(*spans[name], colour, name) for name, _, colour in _STEPS])
    timeline.row("the tensor cores", [(0, end, WAITING, ""), (started, over, TENSOR_CORES, "in flight")])
    page.y += 14
    for name, colour, before, during, after in [
        ("the tiles", SHARED, "filled, and then handed over", "being read: do not write", "free"),
        ("the accumulator", REGISTERS, "the threads' own", "changing: do not read or write", "the result"),
    ]:
        bars = [
            (0, started, colour, before),
            (started, over, TENSOR_CORES, during),
            (over, end, colour, after),
        ]
        timeline.row(name, bars)
    timeline.axis("time, not to scale")
    colours = {"threads at work": CORES, "ordering": CONTROL, "in the tensor cores' hands": TENSOR_CORES}
    key(page, colours | {"idle": WAITING})
    return page.finish()

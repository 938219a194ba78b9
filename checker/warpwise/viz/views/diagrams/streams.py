"""The same work as one piece, and in chunks on streams, where copies and kernels run side by side."""

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import COPY_ENGINE, CORES, GLOBAL, Timeline, key, require
from warpwise.viz.painter.page import Page

_ENGINES = {"copy to the device": GLOBAL, "kernel": CORES, "copy to the host": COPY_ENGINE}


def draw(chunks: int = 4) -> Drawing:
    require("chunks", chunks, range(1, 9))
    page = Page(
        "Three parts of a card can work at once", "Here the two copies and the kernel take equally long."
    )
    timeline = Timeline(page, len(_ENGINES), row_height=22)
    page.heading("In one piece")
    timeline.row(
        "default stream", [(at, at + 1, colour, name) for at, (name, colour) in enumerate(_ENGINES.items())]
    )
    page.heading(f"In chunks: {(chunks + 2) / chunks / 3:.0%} of the time")
    for chunk in range(chunks):
        steps = enumerate(_ENGINES.values(), chunk)
        bars = [(at / chunks, (at + 1) / chunks, colour, f"chunk {chunk + 1}") for at, colour in steps]
        timeline.row(f"stream {chunk + 1}", bars)
    timeline.axis()
    key(page, _ENGINES, "The SMs run kernels, and there is a copy engine for each direction.")
    return page.finish()

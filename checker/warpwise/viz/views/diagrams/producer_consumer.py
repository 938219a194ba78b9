"""A producer and a consumer go round a ring, and the two mbarriers of each stage keep them apart."""

from itertools import pairwise

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import (
    CONTROL,
    COPY_ENGINE,
    SHARED,
    TENSOR_CORES,
    WAITING,
    Rect,
    Timeline,
    key,
    link,
    part,
    require,
)
from warpwise.viz.painter.page import MARGIN, ROOM, Page
from warpwise.viz.painter.palette import BLANK
from warpwise.viz.views.diagrams import ring

_LATENCY = 2  # of a copy, in products


def draw(stages: int = 3) -> Drawing:
    require("stages", stages, range(1, 5))
    page = Page(
        "‘full’ hands a stage to the consumer, and ‘empty’ hands it back",
        f"{ring.TILES} turns through a ring of {stages}. "
        f"Here a copy takes {_LATENCY} times as long as a product.",
    )
    _draw_roles(page)
    turns = ring.turns(stages, _LATENCY)
    timeline = Timeline(page, turns[-1].done + 1, left=100, row_height=22)
    thin = Timeline(page, timeline.end, timeline.left, row_height=15)
    for stage in range(stages):
        numbers = range(stage, ring.TILES, stages)
        bars = [(0.0, timeline.end, WAITING, "")]
        for n in numbers:
            bars += [
                (turns[n].fetched, turns[n].landed, COPY_ENGINE, f"copy {n}"),
                (turns[n].landed, turns[n].multiplied, SHARED, ""),
                (turns[n].multiplied, turns[n].done, TENSOR_CORES, f"use {n}"),
            ]
        timeline.row(f"stage {stage}", bars)
        _draw_phases(thin, f"full[{stage}]", [turns[n].landed for n in numbers])
        _draw_phases(thin, f"empty[{stage}]", [turns[n].done for n in numbers])
        page.y += 12
    products = [(turn.multiplied, turn.done, TENSOR_CORES, str(n)) for n, turn in enumerate(turns)]
    timeline.row("tensor cores", [(0, timeline.end, WAITING, ""), *products])
    timeline.axis()
    page.y -= 10
    colours = {"on its way": COPY_ENGINE, "landed": SHARED, "being multiplied": TENSOR_CORES}
    key(page, colours | {"idle": WAITING, "a phase of parity 0": CONTROL, "of parity 1": BLANK})
    return page.finish()


def _draw_roles(page: Page) -> None:
    producer, _, consumer = Rect(MARGIN, page.y + 8, ROOM, 60).columns(3)
    part(page, producer, COPY_ENGINE, "the producer", "waits for ‘empty’, and starts the copies")
    part(page, consumer, TENSOR_CORES, "the consumer", "waits for ‘full’, and starts the products")
    link(page, producer.at(1, 0.3), consumer.at(0, 0.3), "full: the tiles have landed")
    link(page, consumer.at(0, 0.85), producer.at(1, 0.85), "empty: they have been read")
    page.y = producer.bottom + 20


def _draw_phases(timeline: Timeline, name: str, ends: list[int]) -> None:
    phases = enumerate(pairwise([0, *ends, timeline.end]))
    timeline.row(
        name, [(start, end, BLANK if n % 2 else CONTROL, f"phase {n}") for n, (start, end) in phases]
    )

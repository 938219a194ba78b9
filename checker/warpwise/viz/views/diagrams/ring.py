"""A ring of stages: later tiles are copied while an earlier one is multiplied."""

from typing import NamedTuple

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import COPY_ENGINE, SHARED, TENSOR_CORES, WAITING, Timeline, key, require
from warpwise.viz.painter.page import Page

TILES = 6


class Turn(NamedTuple):
    """When things happen to one tile. The unit of time is one tile's product."""

    fetched: int  # its copy starts
    landed: int
    multiplied: int  # its product starts
    done: int  # and its stage is free again


def draw(stages: int = 3, latency: int = 2) -> Drawing:
    """A tile's copy takes `latency` times as long as its product."""
    require("stages", stages, range(1, TILES + 1))
    require("latency", latency, range(1, 5))
    how_long = {1: "as long", 2: "twice as long"}.get(latency, f"{latency} times as long")
    page = Page(
        "With a ring of stages, later tiles arrive while one is multiplied",
        f"{TILES} tiles go through shared memory. Here a tile's copy takes {how_long} as its product.",
    )
    timeline = Timeline(page, end=turns(1, latency)[-1].done, row_height=26)
    for count in sorted({1, stages}):
        _draw_ring(timeline, count, turns(count, latency))
    timeline.axis()
    colours = {"on its way": COPY_ENGINE, "landed": SHARED, "being multiplied": TENSOR_CORES, "idle": WAITING}
    key(page, colours, "A number is a tile. A stage is refilled as soon as its tile has been multiplied.")
    return page.finish()


def turns(stages: int, latency: int) -> list[Turn]:
    """Copies can be in flight together, but the tensor cores take one tile at a time."""
    past: list[Turn] = []
    for tile in range(TILES):
        fetched = past[tile - stages].done if tile >= stages else 0
        landed = fetched + latency
        multiplied = max(landed, past[-1].done) if past else landed
        past.append(Turn(fetched, landed, multiplied, multiplied + 1))
    return past


def _draw_ring(timeline: Timeline, stages: int, tiles: list[Turn]) -> None:
    page, end = timeline.page, tiles[-1].done
    busy = TILES / (end - tiles[0].landed)
    name = "1 stage" if stages == 1 else f"{stages} stages"
    page.heading(f"{name}: once the first tile has landed, the tensor cores are busy {busy:.0%} of the time")
    page.y += 2
    background = (0, end, WAITING, "")
    for stage in range(stages):
        bars = [background]
        for tile in range(stage, TILES, stages):
            fetched, landed, multiplied, done = tiles[tile]
            bars.append((fetched, landed, COPY_ENGINE, f"copy {tile}"))
            bars.append((landed, multiplied, SHARED, str(tile)))
            bars.append((multiplied, done, TENSOR_CORES, str(tile)))
        timeline.row(f"stage {stage}", bars)
    page.y += 6
    products = [(turn.multiplied, turn.done, TENSOR_CORES, str(tile)) for tile, turn in enumerate(tiles)]
    timeline.row("tensor cores", [background, *products])

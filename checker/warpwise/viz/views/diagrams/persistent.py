"""One SM makes several tiles of a product: with a new block for each, or with one block that stays."""

from dataclasses import dataclass, field

from warpwise.hardware import H100, H100_MULTIPROCESSORS, SECTOR
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import (
    CONTROL,
    COPY_ENGINE,
    CORES,
    TENSOR_CORES,
    WAITING,
    Timeline,
    key,
    require,
)
from warpwise.viz.painter.page import Page

_ROWS, _COLUMNS, _DEPTH, _STAGES = 128, 256, 64, 4  # as in puzzle 49
_TILES = 3

# In cycles. An element has 2 bytes, and a multiply-add is 2 operations.
_COPY = 2 * (_ROWS + _COLUMNS) * _DEPTH / SECTOR * H100.l2_copy
_PRODUCT = 2 * _ROWS * _COLUMNS * _DEPTH * H100_MULTIPROCESSORS / H100.wgmma_flops * H100.clock
_STORE = 2 * _ROWS * _COLUMNS / SECTOR * H100.l2_write

Span = tuple[float, float]


@dataclass
class Schedule:
    starts: list[Span] = field(default_factory=list)  # of blocks
    copies: list[Span] = field(default_factory=list)
    products: list[Span] = field(default_factory=list)
    stores: list[Span] = field(default_factory=list)

    @property
    def end(self) -> float:
        return self.stores[-1][1]


def draw(turns: int = 4) -> Drawing:
    """Each tile of the result takes so many turns along K."""
    require("turns", turns, range(1, 65))
    page = Page(
        "A block that stays can fetch its next tile while it stores this one",
        f"One SM makes {_TILES} tiles of {_ROWS}×{_COLUMNS}, with K = {turns * _DEPTH}. "
        "A model, from the H100's measured rates.",
    )
    fresh, staying = schedule(turns, persistent=False), schedule(turns, persistent=True)
    timeline = Timeline(page, fresh.end, left=110, row_height=28)
    idle = (0, fresh.end, WAITING, "")
    for title, plan in [
        (f"A new block for each tile: {fresh.end:,.0f} cycles", fresh),
        (f"One persistent block: {1 - staying.end / fresh.end:.0%} less", staying),
    ]:
        page.heading(title)
        copies = [(*span, COPY_ENGINE, str(n // turns)) for n, span in enumerate(plan.copies)]
        timeline.row("producer", [idle, *[(*span, CONTROL, "") for span in plan.starts], *copies])
        products = [(*span, TENSOR_CORES, str(n // turns)) for n, span in enumerate(plan.products)]
        stores = [(*span, CORES, f"store {n}") for n, span in enumerate(plan.stores)]
        timeline.row("consumers", [idle, *products, *stores])
    timeline.axis()
    colours = {"a block starts": CONTROL, "a turn's copies": COPY_ENGINE, "its products": TENSOR_CORES}
    key(page, colours | {"the epilogue": CORES, "idle": WAITING}, "A number says which tile of the result.")
    return page.finish()


def schedule(turns: int, persistent: bool) -> Schedule:
    plan = Schedule()
    producer = consumers = 0.0  # when each is next free
    for tile in range(_TILES):
        if tile == 0 or not persistent:
            producer = consumers + H100.block_latency
            plan.starts.append((consumers, producer))
        for _ in range(turns):
            if len(plan.products) >= _STAGES:
                producer = max(producer, plan.products[-_STAGES][1])  # for the stage to be free
            plan.copies.append((producer, producer + _COPY))
            producer += _COPY
            start = max(consumers, producer + H100.dram_latency)
            consumers = start + _PRODUCT
            plan.products.append((start, consumers))
        plan.stores.append((consumers, consumers + _STORE))
        consumers += _STORE
    return plan

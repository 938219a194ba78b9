"""Three ways to order attention's two products and its softmax, and how busy each keeps the tensor cores."""

from dataclasses import dataclass

from warpwise.hardware import H100, H100_MULTIPROCESSORS, WARP
from warpwise.ptx import Wgmma
from warpwise.viz.painter.drawing import Colour, Drawing
from warpwise.viz.painter.machine import CORES, TENSOR_CORES, WAITING, Timeline, key, require
from warpwise.viz.painter.page import Page

_FEATURES = 128
_SCORES = Wgmma(128).m * Wgmma(128).n  # a consumer's, in one tile
PRODUCT = round(2 * _SCORES * _FEATURES * H100_MULTIPROCESSORS / H100.wgmma_flops * H100.clock)  # cycles
_EXPONENTIALS = round(_SCORES / WARP * H100.special)
_TILES = 12  # enough to run past the right edge, and to settle into a rhythm
_DRAWN = 12 * PRODUCT

Bar = tuple[float, float, Colour, str]


@dataclass
class Schedule:
    products: list[Bar]
    softmaxes: list[list[Bar]]  # of each consumer

    def multiply(self, ready: float, label: str) -> float:
        """The tensor cores do products in the order in which they were started. Returns this one's end."""
        start = max(ready, self.products[-1][1] if self.products else 0)
        self.products.append((start, start + PRODUCT, TENSOR_CORES, label))
        return start + PRODUCT

    @property
    def busy(self) -> float:
        """The tensor cores' share of the last round, in which each consumer has two products."""
        period = self.softmaxes[0][-1][0] - self.softmaxes[0][-2][0]
        return 2 * PRODUCT * len(self.softmaxes) / period


def draw(softmax: int = 900) -> Drawing:
    """The softmax of one tile takes so many cycles."""
    require("softmax", softmax, range(PRODUCT, 2 * PRODUCT + 1))
    page = Page(
        "While the threads work on a softmax, the tensor cores need another product to do",
        f"A model. One product takes {PRODUCT} cycles. A tile's exponentials alone take {_EXPONENTIALS}, "
        f"and its whole softmax is taken to be {softmax}.",
    )
    timeline = Timeline(page, _DRAWN, left=110, row_height=26)
    idle = (0, _DRAWN, WAITING, "")
    for title, plan in [
        ("In order", in_order(softmax)),
        ("Skewed by one tile", skewed(softmax, consumers=1)),
        ("Skewed, with two consumers that take turns", skewed(softmax, consumers=2)),
    ]:
        page.heading(f"{title}: once under way, the tensor cores are busy {plan.busy:.0%} of the time")
        timeline.row("tensor cores", [idle, *plan.products])
        for consumer, bars in enumerate(plan.softmaxes):
            timeline.row(f"consumer {'AB'[consumer]}", [idle, *bars])
    timeline.axis(f"{_DRAWN:,} cycles")
    colours = {"a product": TENSOR_CORES, "the threads turn scores into weights": CORES, "idle": WAITING}
    remark = "A letter is a consumer, and a number is a tile of keys."
    key(page, colours, f"{remark} The consumers share the SM's cores, so one softmax runs at a time.")
    return page.finish()


def in_order(softmax: int) -> Schedule:
    plan, now = Schedule([], [[]]), 0.0
    for tile in range(_TILES):
        scored = plan.multiply(now, f"score A{tile}")
        plan.softmaxes[0].append((scored, scored + softmax, CORES, f"softmax A{tile}"))
        now = plan.multiply(scored + softmax, f"mix A{tile}")
    return plan


def skewed(softmax: int, consumers: int) -> Schedule:
    """A consumer starts a tile's scores and the mixing of the tile before, and waits only for the scores."""
    plan = Schedule([], [[] for _ in range(consumers)])
    ready = [0.0] * consumers
    cores_free = 0.0  # the consumers share the SM's cores, so their softmaxes do not overlap
    for tile in range(_TILES):
        for consumer, name in enumerate("AB"[:consumers]):
            scored = plan.multiply(ready[consumer], f"score {name}{tile}")
            mixed = plan.multiply(scored, f"mix {name}{tile - 1}") if tile else scored
            start = max(scored, cores_free)
            cores_free = start + softmax
            plan.softmaxes[consumer].append((start, cores_free, CORES, f"softmax {name}{tile}"))
            ready[consumer] = max(cores_free, mixed)
    return plan

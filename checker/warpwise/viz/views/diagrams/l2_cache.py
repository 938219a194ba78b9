"""Follows a few loads through the caches of a toy card."""

from dataclasses import dataclass, field

from warpwise.hardware import H100, SECTOR
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CACHE, GLOBAL, Rect, key, require, strip
from warpwise.viz.painter.page import MARGIN, Page
from warpwise.viz.painter.palette import BLANK, INK, MUTED

_PER_SECTOR = SECTOR // 4
_L1_ROOM = 2
_LOADS = [(0, 0), (0, 1), (1, 0), (0, 8), (0, 16), (0, 0), (1, 24), (1, 32), (1, 40), (1, 8)]  # (SM, element)
_LATENCIES = {"L1": H100.l1_latency, "L2": H100.l2_latency, "DRAM": H100.dram_latency}
_ROW, _SLOT, _LONGEST_BAR = 30, 44, 200
_L1_LEFT, _L2_LEFT, _BARS_LEFT = 160, 376, 660


@dataclass
class Cache:
    room: int
    sectors: list[int] = field(default_factory=list)  # the one that was used longest ago comes first

    def use(self, sector: int) -> bool:
        """Whether it was there. Afterwards it is, and the stalest may have had to go."""
        was_there = sector in self.sectors
        self.sectors = [*(each for each in self.sectors if each != sector), sector][-self.room :]
        return was_there


def load(l1: Cache, l2: Cache, element: int) -> str:
    """The level that has it."""
    sector = element // _PER_SECTOR
    if l1.use(sector):
        return "L1"
    return "L2" if l2.use(sector) else "DRAM"


def draw(room: int = 4) -> Drawing:
    """`room` is how many sectors the L2 cache holds."""
    require("room", room, range(1, 7))
    page = Page(
        "A load goes only as far as the first level that has its sector",
        f"A toy card with two SMs. Each L1 cache has room for {_L1_ROOM} sectors, and the L2 for {room}.",
    )
    l1s, l2 = [Cache(_L1_ROOM), Cache(_L1_ROOM)], Cache(room)
    lefts = [_L1_LEFT, _L1_LEFT + _L1_ROOM * _SLOT + 20, _L2_LEFT]
    titles = ["The load", "L1 of SM 0", "L1 of SM 1", "L2", "Found in"]
    for left, title in zip([MARGIN, *lefts, _BARS_LEFT], titles, strict=True):
        page.text(left, page.y + 20, title, 9.5, align="left", font="bold")
    page.y += 36
    for sm, element in _LOADS:
        level, middle = load(l1s[sm], l2, element), page.y + (_ROW - 6) / 2
        page.text(MARGIN, middle, f"SM {sm} reads a[{element}]", 9, align="left")
        server = {"L1": l1s[sm], "L2": l2}.get(level)
        for left, cache in zip(lefts, [*l1s, l2], strict=True):
            _draw_cache(page, left, cache, is_hit=cache is server)
        length = _LONGEST_BAR * _LATENCIES[level] / H100.dram_latency
        page.box(_BARS_LEFT, page.y, length, _ROW - 6, CACHE if server else GLOBAL, MUTED)
        page.text(
            _BARS_LEFT + length + 6, middle, f"{level}: {_LATENCIES[level]:.0f} cycles", 8.5, align="left"
        )
        page.y += _ROW
    remark = "Each row shows the caches after its load, with the most recently used sector last. 8–15 is the "
    remark += "sector with a[8] to a[15]. A thick frame is a hit. The waits are an H100's."
    key(page, {}, remark)
    return page.finish()


def _draw_cache(page: Page, left: float, cache: Cache, is_hit: bool) -> None:
    labels = [f"{sector * _PER_SECTOR}–{(sector + 1) * _PER_SECTOR - 1}" for sector in cache.sectors]
    fills = [CACHE if slot < len(labels) else BLANK for slot in range(cache.room)]
    slots = strip(page, Rect(left, page.y, cache.room * _SLOT, _ROW - 6), fills, labels, 8)
    if is_hit:
        page.frame(*slots[len(labels) - 1], INK, 2)

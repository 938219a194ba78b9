"""Two consumers and a producer in one block: how they share a tile of the result, and the SM's registers."""

from warpwise.hardware import REGISTER_FILE, WARPGROUP, max_registers
from warpwise.ptx import TileFormat, Wgmma
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import COPY_ENGINE, REGISTERS, SHARED, Rect, caption, key, part
from warpwise.viz.painter.page import Page

_MMA = Wgmma(128)
_A = TileFormat(2 * _MMA.m, 64)
_GROUPS = ("consumer 0", "consumer 1", "producer")
_ASKED_FOR = (232, 232, 40)  # registers for each thread, as the lesson's kernel has them


def draw() -> Drawing:
    page = Page(
        "Each consumer takes its own rows of A, and both read all of B",
        f"One block of {len(_GROUPS)} warpgroups makes a {_A.rows}×{_MMA.n} tile of the result.",
    )
    b = Rect(440, page.y + 10, 260, 84)
    part(page, b, SHARED, "the tile of B", f"{_A.depth} of K by {_MMA.n} columns")
    result = Rect(b.left, b.bottom + 12, b.width, 168)
    for group, rect in enumerate(result.rows(2)):
        rows = f"rows {group * _MMA.m}–{(group + 1) * _MMA.m - 1}"
        part(page, rect._replace(left=b.left - 142, width=130), SHARED, "the tile of A", rows)
        part(page, rect, REGISTERS, f"{_GROUPS[group]}'s accumulator", f"{_MMA.d_values} registers a thread")
    page.y = result.bottom + 6

    page.heading(f"The SM's {REGISTER_FILE:,} registers, and how many each thread has")
    equal = (max_registers(len(_GROUPS) * WARPGROUP),) * len(_GROUPS)
    for name, counts in [("at the start", equal), ("after setmaxnreg", _ASKED_FOR)]:
        bar = Rect(130, page.y + 4, 854, 40)
        caption(page, bar, name)
        left = bar.left
        for role, count in zip(_GROUPS, counts, strict=True):
            rect = bar._replace(left=left, width=bar.width * count * WARPGROUP / REGISTER_FILE)
            part(page, rect, COPY_ENGINE if role == "producer" else REGISTERS, "", role, str(count))
            left = rect.right
        page.y = bar.bottom
    key(page, {"shared memory": SHARED, "a consumer's registers": REGISTERS, "the producer's": COPY_ENGINE})
    return page.finish()

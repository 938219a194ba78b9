"""Layer normalisation as array operations and as one kernel, by its trips to global memory."""

from warpwise.hardware import H100
from warpwise.profiler.units import size
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CORES, GLOBAL, Rect, key, link, part
from warpwise.viz.painter.page import MARGIN, ROOM, Page

_ROWS, _COLUMNS = 32768, 4096
_MATRIX_BYTES = 4 * _ROWS * _COLUMNS

# Each kernel reads a whole matrix. It writes one too, unless it reduces each row to a number.
_SEPARATE = {
    "mean": False,
    "subtract": True,
    "square": True,
    "mean of that": False,
    "divide": True,
    "× weight": True,
    "+ bias": True,
}
_FUSED = {"all the steps, while the row waits in registers": True}


def draw() -> Drawing:
    page = Page(
        "Fused, the matrix makes one trip in and one trip out",
        f"Layer normalisation of {_ROWS}×{_COLUMNS} float32, which is {size(_MATRIX_BYTES)}: far more "
        f"than the L2 cache holds. An H100 moves {H100.dram_bytes / 1e12:.2f} TB a second.",
    )
    for name, kernels in [("A kernel for each step", _SEPARATE), ("One fused kernel", _FUSED)]:
        trips = len(kernels) + sum(kernels.values())
        page.heading(
            f"{name}: {trips} trips, or at least {trips * _MATRIX_BYTES / H100.dram_bytes * 1e3:.2f} ms"
        )
        memory = Rect(MARGIN, page.y + 4, ROOM, 34)
        part(page, memory, GLOBAL, "global memory")
        boxes = Rect(MARGIN, memory.bottom + 48, ROOM, 40).columns(len(kernels), gap=14)
        for box, (title, writes) in zip(boxes, kernels.items(), strict=True):
            part(page, box, CORES, title)
            link(page, (box.left + 12, memory.bottom), (box.left + 12, box.top), "read")
            if writes:
                link(page, (box.right - 50, box.top), (box.right - 50, memory.bottom), "write")
        page.y = boxes[0].bottom + 8
    key(
        page,
        {"a kernel": CORES},
        "An arrow is a trip of the whole matrix. Single rows and columns are left out.",
    )
    return page.finish()

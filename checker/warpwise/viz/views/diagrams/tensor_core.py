"""Where the tensor cores sit in an SM, and the line that supplies them."""

from warpwise.hardware import (
    BANK_ROW,
    H100,
    H100_CORES,
    H100_MULTIPROCESSORS,
    REGISTER_FILE,
    WARP_SCHEDULERS,
)
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import (
    CONTROL,
    CORES,
    GLOBAL,
    REGISTERS,
    SHARED,
    TENSOR_CORES,
    Rect,
    enclosure,
    key,
    link,
    part,
)
from warpwise.viz.painter.page import MARGIN, ROOM, Page


def draw() -> Drawing:
    sm_cycles = H100.clock * H100_MULTIPROCESSORS  # in a second, over the whole card
    by_tensor_core = round(H100.mma_flops / 2 / sm_cycles / WARP_SCHEDULERS)
    by_cores = H100_CORES // WARP_SCHEDULERS
    page = Page(
        "A tensor core multiplies far faster than memory can feed it",
        f"As measured with `mma`, an H100's SM does {by_tensor_core * WARP_SCHEDULERS:,} multiply-adds in a "
        "cycle. So each value must be used many times.",
    )
    sm = Rect(MARGIN, page.y + 8, ROOM, 346)
    inside = enclosure(page, sm, "One SM")
    shared = inside._replace(top=inside.bottom - 48, height=48)
    part(page, shared, SHARED, "shared memory", f"gives {BANK_ROW} bytes in a cycle")
    for quarter in inside._replace(height=222).columns(WARP_SCHEDULERS, gap=16):
        registers = _draw_quarter(page, quarter, by_cores, by_tensor_core)
        x = registers.at(0.3, 0)[0]
        link(page, (x, shared.top), (x, registers.bottom), "ldmatrix")

    memory = shared._replace(top=sm.bottom + 40)
    rate = f"gives each SM {H100.dram_bytes / sm_cycles:.0f} bytes in a cycle, or more from the L2 cache"
    part(page, memory, GLOBAL, "global memory", rate)
    x = memory.at(0.5, 0)[0]
    link(page, (x, memory.top), (x, shared.bottom), "cp.async")
    page.y = memory.bottom
    colours = {"issues instructions": CONTROL, "float32 arithmetic": CORES, "matrix products": TENSOR_CORES}
    key(page, colours, "An arrow is an instruction that moves the matrices one step nearer.")
    return page.finish()


def _draw_quarter(page: Page, rect: Rect, by_cores: int, by_tensor_core: int) -> Rect:
    """A scheduler, and what only its own warps use. Returns where the registers are."""
    part(page, rect._replace(height=30), CONTROL, "warp scheduler")
    cores, tensor_core = rect._replace(top=rect.top + 38, height=80).columns(2, gap=6)
    part(page, cores, CORES, f"{by_cores} cores", f"{by_cores}", "multiply-adds", "in a cycle")
    part(page, tensor_core, TENSOR_CORES, "tensor core", f"{by_tensor_core}", "multiply-adds", "in a cycle")
    registers = rect._replace(top=rect.bottom - 48, height=48)
    part(
        page, registers, REGISTERS, f"{REGISTER_FILE // WARP_SCHEDULERS:,} registers", "of its warps' threads"
    )
    for unit, words in (cores, ()), (tensor_core, ("mma",)):
        x = unit.at(0.5, 0)[0]
        link(page, (x, registers.top), (x, unit.bottom), *words, both_ways=True)
    return registers

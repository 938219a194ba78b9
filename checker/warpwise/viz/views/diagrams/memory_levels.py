"""Where a value can lie, how much room there is, and how long a read takes."""

from warpwise import hardware
from warpwise.hardware import H100
from warpwise.viz.painter.drawing import Colour, Drawing
from warpwise.viz.painter.machine import (
    CACHE,
    CORES,
    GLOBAL,
    REGISTERS,
    SHARED,
    Rect,
    enclosure,
    key,
    link,
    part,
)
from warpwise.viz.painter.page import MARGIN, Page
from warpwise.viz.painter.palette import MUTED

_WIDTH, _LEVEL, _GAP = 580, 48, 30
_BARS_LEFT, _LONGEST_BAR = 620, 280


def draw() -> Drawing:
    page = Page(
        "The memories near the cores are quick and small, and those far away slow and large",
        "An H100, as measured.",
    )
    top = page.y + 14
    page.text(_BARS_LEFT, top + 14, "The wait for one read, to scale", 9.5, align="left", font="bold")
    first, last = Rect(MARGIN, top, _WIDTH, 184).columns(2, gap=28)
    page.text(*Rect(MARGIN, top, _WIDTH, 184).at(0.5, 0.5), "…", 12)
    l2 = Rect(MARGIN, first.bottom + _GAP, _WIDTH, _LEVEL)
    dram = l2._replace(top=l2.bottom + _GAP)
    for number, sm in [(0, first), (hardware.H100_MULTIPROCESSORS - 1, last)]:
        registers, l1 = _draw_sm(page, sm, number)
        x, _ = l1.at(0.5, 1)
        link(page, (x, l1.bottom), (x, l2.top), both_ways=True)
    part(
        page,
        l2,
        CACHE,
        f"L2 cache, {hardware.H100_L2_BYTES >> 20} MB",
        "copies of recent data, for all the SMs",
    )
    link(page, l2.at(0.5, 1), dram.at(0.5, 0), both_ways=True)
    title = f"global memory (DRAM), {round(hardware.H100_MEMORY / 2**30, -1):.0f} GB"
    part(page, dram, GLOBAL, title, "the kernel's arrays, which every thread can reach")

    page.text(
        _BARS_LEFT, registers.at(0, 0.5)[1], "none: the cores compute straight from them", 9, align="left"
    )
    upper, lower = l1.rows(2, gap=4)
    _draw_wait(page, upper, SHARED, H100.shared_latency, ", in shared memory")
    _draw_wait(page, lower, CACHE, H100.l1_latency, ", if the L1 has it")
    _draw_wait(page, l2.inset(10), CACHE, H100.l2_latency, ", if the L2 has it")
    _draw_wait(page, dram.inset(10), GLOBAL, H100.dram_latency)
    page.y = dram.bottom
    colours = {"you choose what lies here": SHARED, "the hardware chooses": CACHE}
    remark = f"A cycle is one tick of the card's clock, {1e9 / H100.clock:.1f} nanoseconds. "
    remark += (
        f"An SM's shared memory and L1 cache divide {hardware.H100_L1_AND_SHARED >> 10} KB between them."
    )
    key(page, colours, remark)
    return page.finish()


def _draw_sm(page: Page, sm: Rect, number: int) -> tuple[Rect, Rect]:
    """Returns where its registers and its L1 cache are."""
    room = enclosure(page, sm, f"SM {number}")
    cores = room._replace(height=26)
    registers = room._replace(top=cores.bottom + 6, height=_LEVEL)
    shared, l1 = room._replace(top=room.bottom - 62, height=62).columns(2, gap=6)
    part(page, cores, CORES, f"{hardware.H100_CORES} cores")
    kilobytes = hardware.REGISTER_FILE * hardware.REGISTER_BYTES >> 10
    part(page, registers, REGISTERS, f"registers, {kilobytes} KB", "each thread's own variables")
    part(page, shared, SHARED, "shared memory", f"up to {hardware.MAX_SHARED >> 10} KB,", "each block's own")
    part(page, l1, CACHE, "L1 cache", "copies of", "recent data")
    return registers, l1


def _draw_wait(page: Page, level: Rect, colour: Colour, cycles: float, words: str = "") -> None:
    length = _LONGEST_BAR * cycles / H100.dram_latency
    page.box(_BARS_LEFT, level.top, length, level.height, colour, MUTED)
    page.text(_BARS_LEFT + length + 8, level.at(0, 0.5)[1], f"{cycles:.0f} cycles{words}", 9, align="left")

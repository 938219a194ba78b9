"""An SM takes blocks until the first of its resources runs out."""

from warpwise import hardware
from warpwise.diagnostics.errors import BadOption
from warpwise.diagnostics.wording import plural
from warpwise.hardware import WARP, ceil_div, round_up
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CONTROL, REGISTERS, SHARED, WAITING, Timeline, key, require
from warpwise.viz.painter.page import Page

_SM = hardware.MULTIPROCESSORS[hardware.H100_CAPABILITY]


def draw(threads: int = 256, registers: int = 64, shared_bytes: int = 20000) -> Drawing:
    """`registers` are those of each thread, and the others are for a block."""
    require("threads", threads, range(1, hardware.MAX_BLOCK_THREADS + 1))
    require("registers", registers, range(1, hardware.MAX_THREAD_REGISTERS + 1))
    require("shared_bytes", shared_bytes, range(_SM.max_block_shared + 1))
    blocks, warps = _SM.resident_blocks(threads, shared_bytes, registers), ceil_div(threads, WARP)
    if not blocks:
        raise BadOption(
            f"an SM has too few registers for even one block of {threads} threads with {registers} each"
        )
    page = Page(
        f"This SM holds {plural(blocks, 'block')}, so its occupancy is {blocks * warps / _SM.warps:.0%}",
        f"A block has {threads:,} threads with {registers} registers each, "
        f"and {shared_bytes:,} bytes of shared memory.",
    )
    block_registers = warps * round_up(registers * WARP, hardware.REGISTER_UNIT)
    block_bytes = round_up(shared_bytes + _SM.reserved_bytes, _SM.shared_unit)
    resources = [  # the name, the colour, what an SM has, what a block takes
        ("Places for warps", CONTROL, _SM.warps, warps),
        ("Registers", REGISTERS, hardware.REGISTER_FILE, block_registers),
        ("Bytes of shared memory", SHARED, _SM.shared_bytes, block_bytes),
    ]
    tightest = min(total // each for *_, total, each in resources)
    for name, colour, total, each in resources:
        is_limit = total // each == tightest and (blocks < _SM.blocks or tightest == blocks)
        heading = f"{name}: {total:,} ÷ {each:,} for a block is room for {total // each}"
        page.heading(f"{heading}. This runs out first." if is_limit else heading)
        taken = [(n * each, (n + 1) * each, colour, f"block {n}") for n in range(blocks)]
        Timeline(page, end=total, left=16, row_height=30).row("", [(0, total, WAITING, ""), *taken])
    remark = f"Grey is left over. An H100's SM also holds no more than {_SM.blocks} blocks. Each takes "
    remark += (
        f"{_SM.reserved_bytes:,} more bytes of shared memory than it asks for, and sizes are rounded up."
    )
    key(page, {}, remark)
    return page.finish()

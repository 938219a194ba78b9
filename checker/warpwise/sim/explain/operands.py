"""Words the faults in what an operation is given: an address, a tile, a rank or a count."""

from warpwise.diagnostics.findings import Cell, Finding, Remark
from warpwise.hardware import BANK_ROW
from warpwise.sim.allocation import Allocation
from warpwise.sim.explain.threads import VERBS, first_id, thread_name
from warpwise.sim.ir import Access, Issue
from warpwise.sim.state.events import Misaligned, OutOfBounds
from warpwise.sim.state.machine import Machine
from warpwise.sim.values import Scalar


def out_of_bounds(machine: Machine, event: OutOfBounds) -> Finding:
    op, threads = event.op, machine.threads[event.outside]

    def in_first_thread(operand: Scalar) -> int:
        return int(machine.registers.per_thread(operand)[event.outside[0]])

    index = [in_first_thread(each) if each else 0 for each in op.indices]
    shape = tuple(map(in_first_thread, op.array.shape))
    spelt = [str(at) if each else ":" for at, each in zip(index, op.indices, strict=True)]
    if isinstance(op, Access) and op.count > 1:
        spelt[-1] += f":{index[-1] + op.count}"
    summary = f"{op.label}[{', '.join(spelt)}] is out of bounds"

    if shape == (0,):
        why = f"`{op.label}` has 0 elements."
    elif shape == (1,):
        why = f"`{op.label}` has 1 element, numbered 0."
    elif len(shape) == 1:
        why = f"`{op.label}` has {shape[0]} elements, numbered 0 to {shape[0] - 1}."
    else:
        which = ("row", "column")[event.axis] if len(shape) == 2 else f"axis {event.axis}"
        why = f"`{op.label}` is {'×'.join(map(str, shape))}, "
        why += f"so its {which} index runs from 0 to {shape[event.axis] - 1}."
    why += " A card does not check: the thread would touch whatever lies there."

    verb = VERBS[op.kind] if isinstance(op, Access) and not op.issue else "asks for"
    what = f"{thread_name(machine, threads[0])} {verb} it"
    if len(threads) > 1:
        what += f" (and {len(threads) - 1:,} more go out of bounds here)"

    # A picture can mark the cell only if the indices are those of the whole array.
    origin, *other_origins = op.array.origins
    is_whole = not other_origins and shape == origin.shape and all(op.indices)
    cell = Cell(origin.name, tuple(index)) if is_whole else None
    return Finding("out-of-bounds", summary, why, (Remark(op.site, what),), cell, first_id(machine, threads))


def misaligned(machine: Machine, event: Misaligned) -> Finding:
    op, allocation, offset = event.op, event.allocation, event.offsets[0]
    width = op.alignment or op.width
    if event.cause == "strides":
        why = f"It moves {op.count} adjacent elements, but those of `{op.label}` are not adjacent in memory."
    elif event.cause == "declaration":
        why = f"`{allocation.name}` may start at any multiple of {allocation.alignment} bytes. "
        why += f"Declare it with `alignment={max(width, 8)}`"
        why += ", or with 8 times its swizzle if it has one." if op.alignment == BANK_ROW else "."
    else:
        why = f"Its address must be a multiple of {width} bytes, but this element is "
        why += f"{offset} bytes into the array. On a card that ends the whole program."
    cell = allocation.cell(offset)
    summary = f"misaligned tile at {cell}" if op.alignment else f"misaligned {8 * width}-bit access at {cell}"
    action = f"gives it to `{op.issue.name}`" if op.issue else f"{VERBS[op.kind]} {width} bytes there"
    remark = Remark(op.site, f"{thread_name(machine, event.threads[0])} {action}")
    return Finding("misaligned", summary, why, (remark,), cell, first_id(machine, event.threads))


def read_only(op: Access, allocation: Allocation) -> Finding:
    return Finding("error", f"`{allocation.name}` is read-only", remarks=(Remark(op.site, "it is written"),))


# Those of the instructions of `warpwise.ptx` name no line and no thread: `threads.blame` adds them.


def tile_too_large(op: Issue, allocation: Allocation, last_byte: int) -> Finding:
    summary = f"`{op.name}` reaches byte {last_byte:,} of `{allocation.name}`, "
    summary += f"which has only {allocation.nbytes:,}"
    why = "Is the array large enough for the whole tile, and are the tile's start and its strides right?"
    return Finding("out-of-bounds", summary, why)


def unaligned_for_swizzle(allocation: Allocation, alignment: int) -> Finding:
    why = "The hardware swizzles addresses, not indices. If this tile is meant to have that swizzle, "
    why += f"declare the array with `alignment={alignment}`."
    return Finding("misaligned", f"`{allocation.name}` is not aligned as its swizzle needs", why)


def stray_descriptor(operand: str, starts_inside: bool) -> Finding:
    fault = "reaches before the start of its array" if starts_inside else "leads to no shared array"
    why = f"Is it the descriptor of {operand}'s tile, and are the tile's start and its strides right? "
    why += "A stride that is too long takes the later rows past the tile's end."
    return Finding("out-of-bounds", f"{operand}'s descriptor {fault}", why)


def not_whole_warps(most: int) -> Finding:
    return Finding("error", f"a named barrier is for whole warps, and at most the block's {most} threads")


def no_such_rank(rank: int, cluster: int, in_mask: bool) -> Finding:
    why = "Ranks count from 0, and `cluster_dims` sets how many there are."
    if in_mask:
        why = f"`multicast` is a mask, with a bit for each block, and this one has bit {rank} set. {why}"
    return Finding("out-of-bounds", f"there is no block {rank} in a cluster of {cluster}", why)


def block_not_started(rank: int) -> Finding:
    why = "Call `cluster_sync()` before reaching into another block."
    return Finding("race", f"block {rank} of the cluster may not have started yet", why)


def block_has_exited(rank: int) -> Finding:
    why = "Its shared memory goes with it. Call `cluster_sync()` before the end of the kernel."
    return Finding("race", f"block {rank} of the cluster may have exited by now", why)


def registers_go_wrong_way(op: Issue, held: int, wanted: int, at_start: int) -> Finding:
    why = f"With these launch bounds each thread starts with {at_start}. "
    why += "`setmaxnreg_dec` can only lower that, and `setmaxnreg_inc` only raise it."
    return Finding("error", f"`{op.name}` cannot go from {held} registers to {wanted}", why)


def too_few_registers(wanted: int, pool: int) -> Finding:
    summary = f"`setmaxnreg_inc` waits for ever: the block wants {wanted:,} registers, but has {pool:,}"
    why = "Ask for fewer, or have another warpgroup give up more with `setmaxnreg_dec`."
    return Finding("deadlock", summary, why)

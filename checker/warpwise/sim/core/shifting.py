"""Finds an access's addresses from those of its last iteration, as *strength reduction* does in a compiler.

In `for k in range(16): total += tile[y, k]` only `k` changes, and it is the same for all threads. So one
number has to be checked against its bounds, and every thread's address moves by the same amount.
"""

from warpwise.sim.ir import Access
from warpwise.sim.state.events import MemoryAccess
from warpwise.sim.state.machine import Machine
from warpwise.sim.state.patterns import Pattern, Place
from warpwise.sim.values import Vector

_MOST_KEPT_CELLS = 1 << 20  # in the places of one batch, which bounds the memory that they take


def remember(machine: Machine, access: MemoryAccess) -> None:
    """For an access that all the running threads make to one allocation, with no fault."""
    registers = machine.registers
    if replaced := machine.patterns.get(access.op):
        machine.kept_cells -= len(replaced.places) * len(replaced.first.cells)
    inputs = {name: registers[name] for name in access.op.address_reads}
    machine.patterns[access.op] = Pattern(access, inputs, {})


def shifted(machine: Machine, op: Access) -> MemoryAccess | None:
    """The running group's access, if it is the remembered one with a shift that is sure to cause no fault."""
    pattern, registers = machine.patterns.get(op), machine.registers
    if pattern is None or pattern.first.threads is not registers.threads or len(machine.stranded):
        return None
    shift = _shift(op, pattern.registers, registers)
    if shift is None or shift % max(op.alignment, op.width):
        return None
    if machine.poison.registers:
        machine.use(op, "index", op.address_reads)
    first, time = pattern.first, machine.clock.tick(op)
    place = pattern.places.get(shift) or _place(machine, pattern, shift)
    where = first.threads, *place, first.cells_each
    return MemoryAccess(op, first.allocation, first.memory, time, *where, first.pattern)


def _place(machine: Machine, pattern: Pattern, shift: int) -> Place:
    first = pattern.first
    if not shift:
        return first.offsets, first.addresses, first.cells
    offsets = first.offsets + shift
    addresses = offsets if first.addresses is first.offsets else first.addresses + shift
    place = offsets, addresses, first.cells + shift // first.memory.cell_bytes
    # A loop walks on through global memory, but comes back to the same places in a tile or a local array.
    if first.memory.space != "global" and machine.kept_cells < _MOST_KEPT_CELLS:
        machine.kept_cells += len(first.cells)
        pattern.places[shift] = place
    return place


def _shift(op: Access, then: dict[str, Vector], now: dict[str, Vector]) -> int | None:
    """In bytes. It is None unless each index that has changed is shared by all threads, and is in bounds."""
    changed = []
    for name, old in then.items():
        new = now[name]
        if new is not old:  # A vector is never changed in place, so the same object has the same values.
            if new.ndim or old.ndim or name in op.array_reads:
                return None
            changed.append(name)
    shift = 0
    for axis, index in enumerate(op.indices):
        if index is None or index.reads.isdisjoint(changed):
            continue
        extent, stride = op.array.shape[axis].known, op.array.strides[axis].known
        before = index.evaluate(then)
        if before.ndim or extent is None or stride is None:
            return None
        start, end = int(before), int(index.evaluate(now))
        elements = op.count if axis == len(op.indices) - 1 else 1
        if start < 0 or not 0 <= end <= int(extent) - elements:
            return None
        shift += (end - start) * int(stride)
    return shift

"""Loads, stores and atomics: finds the bytes, moves them and their poison, and tells the observers."""

from collections.abc import Iterator

import numpy as np

from warpwise.diagnostics.findings import Fault
from warpwise.sim.allocation import Allocation
from warpwise.sim.core import shifting
from warpwise.sim.core.atomics import same_bits, take_turns
from warpwise.sim.explain.operands import read_only
from warpwise.sim.ir import Access, Subscript, exchange
from warpwise.sim.numeric import U64
from warpwise.sim.state.events import Accessed, Accessing, MemoryAccess, Misaligned, OutOfBounds, PoisonUsed
from warpwise.sim.state.machine import Machine
from warpwise.sim.state.memory import WRITTEN
from warpwise.sim.state.poison import UNWRITTEN
from warpwise.sim.values import Vector, from_start

Values = list[np.ndarray]  # an array for each element of an access, with an entry for each thread
Poison = np.ndarray | None  # a row for each thread and a column for each element, or None if all are defined
_ALL: Vector = np.True_  # chooses every thread, without a vector to say so


def perform(machine: Machine, op: Access) -> None:
    registers = machine.registers
    operands: Values = []
    given: Poison = None
    if op.operands:
        operands = [registers.per_thread(operand) for operand in op.operands]
        given = _poison_of_operands(machine, op)
    if access := shifting.shifted(machine, op):
        values, found = move(machine, access, operands, given)
    else:
        values, found = _locate_and_move(machine, op, operands, given)
    for element, name in enumerate(op.results):
        registers[name] = values[element]
        machine.poison.mark(name, registers.threads, None if found is None else found[:, element])


def _locate_and_move(machine: Machine, op: Access, operands: Values, given: Poison) -> tuple[Values, Poison]:
    threads = machine.threads
    offsets, inside = locate(machine, op)
    values: Values = []
    found: Poison = None
    for allocation, chosen in _by_allocation(machine, op, offsets, inside):
        if chosen is _ALL:
            access = aim(machine, op, allocation, threads, offsets)
            if op.loops and inside is _ALL:
                shifting.remember(machine, access)
            return move(machine, access, operands, given)
        access = aim(machine, op, allocation, threads[chosen], offsets[chosen])
        part_given = None if given is None else given[chosen]
        part_values, part_found = move(machine, access, [each[chosen] for each in operands], part_given)
        values = values or _garbage(op, len(threads))
        for whole, part in zip(values, part_values, strict=True):
            whole[chosen] = part
        if part_found is not None:
            found = np.zeros((len(threads), op.count), np.int64) if found is None else found
            found[chosen] = part_found
    return values or _garbage(op, len(threads)), found


def _garbage(op: Access, threads: int) -> Values:
    """What threads get from an access that is at fault."""
    dtype = op.array.dtype
    return [np.full(threads, np.nan if dtype.kind == "f" else 0, dtype) for _ in range(op.count)]


def _poison_of_operands(machine: Machine, op: Access) -> Poison:
    if not machine.poison.registers:
        return None
    # All of an atomic's operands go into its one element.
    by_element = [op.value_reads] if op.count == 1 else [operand.reads for operand in op.operands]
    poison = np.stack([machine.poison.of_each(names, machine.threads) for names in by_element], axis=1)
    return poison if poison.any() else None


# Finding the bytes


def locate(machine: Machine, op: Subscript) -> tuple[np.ndarray, Vector]:
    """Each running thread's offset in the array, and which threads are in bounds."""
    registers, array, inside = machine.registers, op.array, _ALL
    if machine.poison.registers:
        machine.use(op, "index", op.address_reads)
    offset = array.offset.evaluate(registers)
    for axis, operand in enumerate(op.indices):
        if operand is None:
            continue
        index, extent = operand.evaluate(registers), array.shape[axis].evaluate(registers)
        if isinstance(op, Access) and op.count > 1 and axis == len(op.indices) - 1:
            extent = np.maximum(extent - (op.count - 1), 0)  # its last element has to fit too
        # Seen as unsigned, a negative index is a huge one, so one comparison tests both ends.
        all_inside = _all_below(index.view(U64), extent.view(U64))
        if not all_inside and index.min() < 0 and machine.program.counts_from_end(op, axis):
            index = from_start(index, extent)
            all_inside = _all_below(index.view(U64), extent.view(U64))
        if not all_inside:
            valid = registers.spread(index.view(U64) < extent.view(U64))
            if inside is _ALL:
                machine.emit(OutOfBounds(op, axis, np.flatnonzero(~valid)))
            if machine.to_the_end and axis in op.wrapping_axes:  # reported, but a card counts from the end
                index = from_start(index, extent)
                valid = registers.spread(index.view(U64) < extent.view(U64))
            inside = inside & valid
        step = index * array.strides[axis].evaluate(registers)
        is_zero = not offset.ndim and offset == 0
        offset = step if is_zero else offset + step
    if inside is not _ALL and not isinstance(op, Access):
        machine.stranded = np.union1d(machine.stranded, machine.threads[~inside])
    if len(machine.stranded):
        inside = inside & ~np.isin(machine.threads, machine.stranded)
    return registers.spread(offset), inside


def _all_below(index: Vector, extent: Vector) -> bool:
    """Either may be one number for all threads, which is much quicker to compare."""
    if extent.ndim:
        return (index < extent).all()
    return (index.max() if index.ndim else index) < extent


def aligned(machine: Machine, op: Access, allocation: Allocation, threads: Vector, offsets: Vector) -> Vector:
    """Which of these threads' accesses the card can make in one piece."""
    width, array = op.alignment or op.width, op.array
    scattered = op.count > 1 and np.any(array.strides[-1].evaluate(machine.registers) != array.dtype.itemsize)
    if scattered or allocation.alignment < width:
        machine.emit(Misaligned(op, allocation, threads, offsets, "strides" if scattered else "declaration"))
        return np.zeros(len(threads), bool)
    start = allocation.base if allocation.space == "global" else 0
    valid = (start + offsets) % width == 0
    if not valid.all():
        machine.emit(Misaligned(op, allocation, threads[~valid], offsets[~valid], "address"))
    return valid


def _by_allocation(machine: Machine, op: Access, offsets: Vector, inside: Vector) -> Iterator[tuple]:
    """Each allocation that is reached, and by which threads. Those at fault reach none."""
    which = op.array.which.evaluate(machine.registers)
    for number in np.unique(which) if which.ndim else [which]:
        allocation = machine.program.allocations[number]
        chosen = inside & (which == number) if which.ndim else inside
        if (op.count > 1 or op.array.reinterpreted) and chosen.any():
            chosen = np.full(len(offsets), chosen)
            chosen[chosen] = aligned(machine, op, allocation, machine.threads[chosen], offsets[chosen])
        if chosen is _ALL or chosen.all():
            yield allocation, _ALL
        elif chosen.any():
            yield allocation, chosen


def aim(
    machine: Machine, op: Access, target: Allocation, threads: Vector, offsets: Vector, blocks: Vector = None
) -> MemoryAccess:
    """`blocks` says whose shared memory each thread reaches, if it may not be its own."""
    if op.kind != "load" and target.host is not None and not target.host.flags.writeable:
        raise Fault(read_only(op, target))
    memory = machine.memories[target]
    addresses = offsets + target.base if target.base else offsets
    if blocks is not None and memory.space == "shared":
        addresses = addresses + blocks * memory.stride
    elif memory.starts is not None:
        addresses = addresses + machine.batch.pick(memory.starts, threads)
    cells = _divide(addresses, memory.cell_bytes)
    cells_each = op.width // memory.cell_bytes
    if cells_each > 1:
        cells = (cells[:, None] + np.arange(cells_each)).ravel()
    time = machine.clock.tick(op)
    return MemoryAccess(op, target, memory, time, threads, offsets, addresses, cells, cells_each, time)


# Moving them


def move(machine: Machine, access: MemoryAccess, operands: Values, given: Poison) -> tuple[Values, Poison]:
    """Make the access, whose operands have the poison `given`. Returns what is read, and its poison."""
    op = access.op
    if op.kind == "store":
        values, found, poison = operands, None, given
        _store(machine, access, operands)
    else:
        machine.emit(Accessing(access, None))
        found = poison = _read_poison(machine, access)
        data = access.memory.typed(op.array.dtype)
        indices = access.cells if access.cells_each == 1 else _divide(access.addresses, data.itemsize)
        if op.kind == "atomic":
            values = [_atomic(machine, access, data, indices, operands)]
            poison = given if found is None or op.update is exchange else found
        elif op.count == 1:
            values = [data.take(indices)]
        else:
            values = list(data.take(indices + np.arange(op.count)[:, None]))
    if op.kind != "load":
        _write_poison(machine, access, poison)
    machine.emit(Accessed(access, values, poison))
    return values, found


def _divide(addresses: np.ndarray, size: int) -> np.ndarray:
    """Sizes are powers of two, and NumPy shifts several times as fast as it divides."""
    return addresses >> (size.bit_length() - 1)


def _store(machine: Machine, access: MemoryAccess, operands: Values) -> None:
    data = access.memory.bits
    by_thread = operands[0] if len(operands) == 1 else np.array(operands).T
    bits = np.ascontiguousarray(by_thread).view(data.dtype).ravel()
    machine.emit(Accessing(access, bits))
    # A spinning thread that stores what is there already must not wake the others, or itself.
    if not access.op.may_spin or (data[access.cells] != bits).any():
        machine.memory_version += 1
    data[access.cells] = bits


def _atomic(machine: Machine, access: MemoryAccess, data: Vector, places: Vector, operands: Values) -> Vector:
    op, fences = access.op, machine.ordering.fences
    assert op.update
    if isinstance(op.update, np.ufunc) and not op.results and not fences.scopes:
        # Nobody can tell in which order the threads went, so NumPy may choose.
        old = data[places]
        op.update.at(data, places, operands[0])
        wrote = ~same_bits(data[places], old)
    else:
        old, order = take_turns(data, places, op.update, operands)
        wrote = ~same_bits(op.update(old, *operands), old)
        threads, addresses = access.threads[order], access.addresses[order]
        fences.atomic(access.memory.mailboxes, threads, addresses, wrote[order], used=bool(op.results))
    if wrote.any():
        machine.memory_version += 1
    return old


def _read_poison(machine: Machine, access: MemoryAccess) -> Poison:
    poison = access.memory.poison_at(access.cells)
    if poison is None and access.memory.written is not None:
        poison = np.where(access.memory.written.take(access.cells) == WRITTEN, 0, UNWRITTEN)
    if poison is None or not np.count_nonzero(poison):
        return None
    offsets = access.offsets[:, None] + np.arange(access.cells_each) * access.memory.cell_bytes
    threads = access.per_cell(access.threads)
    created = machine.poison.create(access.op, threads, offsets.ravel(), access.allocation)
    poison = np.where(poison == UNWRITTEN, created, poison)
    return poison.reshape(len(access.threads), access.op.count, -1).max(axis=2)


def _write_poison(machine: Machine, access: MemoryAccess, poison: Poison) -> None:
    op, kept = access.op, access.memory.poison
    if poison is not None and access.memory.space == "global":
        if poison.any():
            machine.emit(PoisonUsed(op, "store", poison.ravel()))
        poison = None  # it has been dealt with, and goes no further
    if access.memory.written is not None:
        access.memory.written[access.cells] = WRITTEN
    if kept is None:
        if poison is None:
            return
        kept = access.memory.poison = np.zeros(access.memory.cells, np.int64)
    if poison is None:
        kept[access.cells] = 0
    elif op.kind == "store":
        kept[access.cells] = poison.repeat(access.cells_each // op.count)
    else:  # one poisoned contribution spoils the cell
        np.maximum.at(kept, access.cells, poison.repeat(access.cells_each))

"""Carries out the instructions of `warpwise.ptx`, once the whole warp or warpgroup of each has come."""

from collections.abc import Iterator

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding
from warpwise.hardware import WARP
from warpwise.sim.core import access
from warpwise.sim.core.running_threads import RunningThreads, distinct
from warpwise.sim.explain.control_flow import partial_team
from warpwise.sim.geometry import lane_of
from warpwise.sim.ir import Issue
from warpwise.sim.state.events import Issued
from warpwise.sim.state.machine import Machine
from warpwise.sim.sync import split_barriers
from warpwise.sim.values import Scalar
from warpwise.staging.instruction import Address, Result, Stored
from warpwise.staging.threads import Bytes, Span


def teams(machine: Machine, op: Issue) -> np.ndarray:
    """A number for each thread's warp or warpgroup."""
    return machine.batch.warp if op.instruction.team == WARP else machine.batch.ids // op.instruction.team


def in_whole_teams(machine: Machine, op: Issue, threads: np.ndarray) -> np.ndarray:
    if op.instruction.team == 1:
        return threads
    numbers = teams(machine, op)[threads]
    numbers = numbers - numbers[0]
    return threads[np.bincount(numbers)[numbers] == op.instruction.team]


def perform(machine: Machine, op: Issue) -> bool:
    """Run the instruction's meaning. Returns whether the threads go on, and do not wait at a barrier."""
    if machine.poison.registers:
        used = (each for name, each in op.values.items() if not _is_stored(op, name))
        machine.use(op, "operand", frozenset().union(*(each.reads for each in used)))
    running = RunningThreads(machine, op, machine.threads)
    assert op.instruction.meaning
    results = op.instruction.meaning(running, *_operands(machine, op)) or ()
    dtypes = [each.dtype for each in op.instruction.operands.values() if isinstance(each, Result)]
    for name, dtype, result in zip(op.results, dtypes, results, strict=True):
        if isinstance(result, Bytes):
            poison = None if result.poison is None else result.poison.max(axis=1)
            machine.set_results([name], [result.data.view(dtype)[:, 0]], poison)
        else:
            machine.set_results([name], [result])
    if not all(waiter.may_pass for waiter in running.waiters):
        machine.waiters += running.waiters
        return False
    for waiter in running.waiters:
        split_barriers.let_through(machine, waiter)
    if not running.waiters:
        machine.emit(Issued(op, running.threads, machine.step, running.first_phase))
    return True


def _operands(machine: Machine, op: Issue) -> Iterator[object]:
    for name, operand in op.instruction.operands.items():
        if name in op.maps:
            yield op.maps[name], _span_of(machine, op, name)
        elif name in op.places:
            yield _span_of(machine, op, name)
        elif isinstance(operand, Stored):
            yield _bytes_of(machine, op.values[name])
        elif not isinstance(operand, Result):
            yield machine.registers.per_thread(op.values[name])


def _is_stored(op: Issue, name: str) -> bool:
    return isinstance(op.instruction.operands.get(name), Stored)


def _bytes_of(machine: Machine, number: Scalar) -> Bytes:
    data = np.ascontiguousarray(machine.registers.per_thread(number))[:, None].view(np.uint8)
    poison = machine.poison.of(number.reads, machine.threads)
    return Bytes(data, None if poison is None else poison[:, None].repeat(data.shape[1], axis=1))


def _span_of(machine: Machine, op: Issue, name: str) -> Span:
    """The operand of that name, for each running thread. An address that is at fault ends the run."""
    place, operand = op.places[name], op.instruction.operands[name]
    registers, threads = machine.registers, machine.threads
    used = np.ones(len(threads), bool)
    if isinstance(operand, Address):
        used = lane_of(machine.batch.ids_of(threads)) < operand.lanes
    if condition := op.values.get(f"{name} when"):
        used &= condition.evaluate(registers)
    which, offsets = np.zeros((2, len(threads)), np.int64)
    if used.any():
        # Only the threads that use the operand work it out: the others' indices may be anything.
        registers.switch(threads if used.all() else threads[used])
        offsets[used], inside = access.locate(machine, place)
        numbers = place.array.which.evaluate(registers)
        which[:] = np.max(numbers)
        which[used] = numbers
        if not inside.all():
            raise Fault(machine.report.findings[0])
        for number in distinct(numbers):
            chosen, allocation = used & (which == number), machine.program.allocations[number]
            if not access.aligned(machine, place, allocation, threads[chosen], offsets[chosen]).all():
                raise Fault(machine.report.findings[0])
        registers.switch(threads)
    return Span(which, offsets[:, None], place.width, used[:, None], place.array.dtype)


def stuck(machine: Machine, op: Issue, threads: np.ndarray) -> Finding | None:
    """For when nobody can move. If the rest of the team is only held up, then what holds it is the fault."""
    numbers = teams(machine, op)
    team = np.flatnonzero(numbers == numbers[threads[0]])
    present, absent = np.intersect1d(team, threads), np.setdiff1d(team, threads)
    bypassed = op in machine.bypassed and machine.bypassed[op][absent].any()
    held_up = any(np.isin(waiter.threads, absent).any() for waiter in machine.waiters)
    if held_up and machine.batch.alive[absent].all() and not bypassed:
        return None
    return partial_team(machine, op, present, absent)

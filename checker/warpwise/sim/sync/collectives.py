"""Plain barriers and warp instructions. Neither waits for threads that have exited.

All of a block has to reach the same barrier. The lanes in a mask meet if they do the same kind of warp
instruction with that same mask, even on different lines.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding
from warpwise.hardware import WARP
from warpwise.sim.explain import control_flow as explain
from warpwise.sim.explain.threads import doing
from warpwise.sim.geometry import NOBODY, lane_of
from warpwise.sim.ir import Barrier, Collective, GridBarrier, Wait
from warpwise.sim.numeric import I32
from warpwise.sim.state.events import BarrierPassed, WarpArrived, WarpMet
from warpwise.sim.state.machine import Machine
from warpwise.sim.values import Vector


def may_pass(machine: Machine, op: Wait, waiting: np.ndarray) -> np.ndarray:
    """Those of the waiting threads whose whole block has arrived."""
    batch = machine.batch
    if len(waiting) == batch.living:
        return waiting
    if isinstance(op, GridBarrier):
        return waiting[:0]
    blocks = batch.block[waiting]
    arrived = np.bincount(blocks, minlength=batch.blocks)
    alive = np.bincount(batch.block[batch.alive], minlength=batch.blocks)
    return waiting[(arrived == alive)[blocks]]


def pass_barrier(machine: Machine, op: Wait) -> None:
    """The running group passes."""
    machine.emit(BarrierPassed(op))
    if isinstance(op, GridBarrier):
        machine.clock.grid_time = machine.clock.now
    machine.ordering.barrier(machine.threads)
    if isinstance(op, Barrier) and op.tally:
        machine.use(op, "vote", op.reads)
        blocks = machine.batch.block[machine.threads]
        ayes = np.bincount(blocks, weights=machine.registers.per_thread(op.operands[0]))
        outcomes = op.tally(ayes, np.bincount(blocks))
        machine.set_results(op.results, [outcomes[blocks].astype(I32)])


class Arrival(NamedTuple):
    """Threads at one warp instruction."""

    op: Collective
    step: int
    threads: np.ndarray
    operands: list[np.ndarray]  # as bits, so that arrivals with other types can be joined
    poison: np.ndarray | None  # that of the value which a shuffle moves

    @property
    def kind(self) -> tuple[str, int]:
        value_bytes = 0 if self.op.orders_memory else self.op.operands[1].dtype.itemsize
        return self.op.name, value_bytes

    def as_value(self, bits: np.ndarray) -> np.ndarray:
        dtype = self.op.operands[1].dtype
        return bits.astype(f"u{dtype.itemsize}").view(dtype)

    def only(self, chosen: np.ndarray) -> Self:
        poison = None if self.poison is None else self.poison[chosen]
        operands = [each[chosen] for each in self.operands]
        return self._replace(threads=self.threads[chosen], operands=operands, poison=poison)


def arrive(machine: Machine, op: Collective) -> Arrival:
    machine.emit(WarpArrived(op))
    threads = machine.threads
    values = map(machine.registers.per_thread, op.operands)
    operands = [each.view(f"u{each.dtype.itemsize}").astype(np.int64) for each in values]
    # A shuffle only passes its value on, so that may be poison. Every other operand has to be defined.
    needed, poison = op.reads, None
    if op.is_shuffle:
        mask, value, lane = op.operands
        needed, poison = mask.reads | lane.reads, machine.poison.of(value.reads, threads)
    machine.use(op, "operand", needed)
    masks = operands[0]
    left_out = (masks & machine.batch.bit[threads]) == 0
    if left_out.any():
        raise Fault(explain.not_in_own_mask(machine, op, threads[left_out][0], masks[left_out][0]))
    return Arrival(op, machine.step, threads, operands, poison)


class Meeting:
    """Arrivals of one kind, end to end. A *team* is the lanes of one warp that give the same mask."""

    def __init__(self, machine: Machine, arrivals: list[Arrival]) -> None:
        batch = machine.batch
        self.machine = machine
        self.arrivals = arrivals
        self.threads = np.concatenate([arrival.threads for arrival in arrivals])
        by_operand = zip(*(arrival.operands for arrival in arrivals), strict=True)
        self.masks, *self.operands = map(np.concatenate, by_operand)
        self.warps = batch.warp[self.threads]
        one_mask = (self.masks == self.masks[0]).all()
        self.teams = self.warps if one_mask else _numbered(self.warps << WARP | self.masks)
        self.present = self._ballot(self.teams)
        self.missing = self.masks & batch.masks_of(batch.alive)[self.warps] & ~self.present
        """For each thread, the bits of the lanes that it still waits for."""

    def _ballot(self, teams: np.ndarray, votes: np.ndarray | int = 1) -> np.ndarray:
        """For each thread, the bits of those in its team whose vote is 1."""
        bits = self.machine.batch.bit[self.threads] * votes
        return np.bincount(teams, weights=bits).astype(np.int64)[teams]

    def parts(self) -> Iterator[tuple[Arrival, slice]]:
        start = 0
        for arrival in self.arrivals:
            yield arrival, slice(start, start + len(arrival.threads))
            start += len(arrival.threads)

    def hold(self, resume: Callable[[Collective], None] | None = None) -> None:
        """Carry out the instruction. `resume` is called with each arrival running, and its results set."""
        machine, first = self.machine, self.arrivals[0].op
        results: list[np.ndarray] = []
        sources = poison = None
        if first.source_lane:
            givers, sources, poison = self._shuffle(first.source_lane)
            results = [self.operands[0][givers]]
        elif first.tally and first.matches:
            numbers = _numbered(self.operands[0])
            results = first.tally(self._ballot(_numbered(self.teams * len(numbers) + numbers)), self.present)
        elif first.tally:
            results = first.tally(self._ballot(self.teams, votes=self.operands[0]), self.present)
        else:
            machine.ordering.syncwarp(self.threads, self.teams, self.masks)
        for arrival, part in self.parts():
            op = arrival.op
            values = [arrival.as_value(each[part]) if op.is_shuffle else each[part] for each in results]
            machine.registers.switch(arrival.threads)
            machine.set_results(op.results, values, None if poison is None else poison[part])
            given = None if op.orders_memory else arrival.as_value(arrival.operands[1])
            came_from = None if sources is None else sources[part]
            partners = [(other.op, other.threads) for other in self.arrivals if other.op is not op]
            machine.emit(WarpMet(op, arrival.step, self.masks[part], given, came_from, partners))
            if op in machine.bypassed:
                machine.bypassed[op][np.isin(machine.batch.warp, self.warps[part])] = False
            if resume:
                resume(op)

    def _shuffle(self, source_lane: Callable[..., Vector]) -> tuple[Vector, Vector, Vector | None]:
        """For each thread: the position and the id of the one whose value it gets, and its poison."""
        batch = self.machine.batch
        ids = batch.ids[self.threads]
        lanes = lane_of(ids)
        asked = source_lane(lanes, self.operands[1] % WARP)
        asked = np.where((asked < 0) | (asked >= WARP), lanes, asked)  # past the edge, a lane keeps its own
        absent = ((self.present >> asked) & 1) == 0
        positions = np.zeros((batch.warp[-1] + 1, WARP), np.int64)
        positions[self.warps, lanes] = np.arange(len(lanes))
        givers = positions[self.warps, np.where(absent, lanes, asked)]
        poison = None
        if absent.any() or any(arrival.poison is not None for arrival in self.arrivals):
            moved, created = np.zeros((2, len(lanes)), np.int64)
            for arrival, part in self.parts():
                moved[part] = 0 if arrival.poison is None else arrival.poison
                created[part] = self.machine.poison.create(arrival.op, arrival.threads, asked[part])
            poison = np.where(absent, created, moved[givers])
        return givers, np.where(absent, NOBODY, ids[givers]), poison


def wake(machine: Machine, arrivals: list[Arrival], resume: Callable[[Collective], None]) -> list[Arrival]:
    """Carry out the instructions of the teams that are complete. Returns the arrivals of the rest."""
    staying = []
    for kind in dict.fromkeys(arrival.kind for arrival in arrivals):
        meeting = Meeting(machine, [arrival for arrival in arrivals if arrival.kind == kind])
        complete = [(arrival, meeting.missing[part] == 0) for arrival, part in meeting.parts()]
        staying += [arrival.only(~ready) for arrival, ready in complete if not ready.all()]
        if going := [arrival.only(ready) for arrival, ready in complete if ready.any()]:
            Meeting(machine, going).hold(resume)
    return staying


def stuck(machine: Machine, arrivals: list[Arrival], waiting: list[tuple[Wait, np.ndarray]]) -> Finding:
    """For when nobody can move: where is the lowest lane that the first thread waits for?"""
    meeting = Meeting(machine, [arrival for arrival in arrivals if arrival.kind == arrivals[0].kind])
    thread, missing = meeting.threads[0], int(meeting.missing[0])
    lowest_missing = (missing & -missing).bit_length() - 1
    absentee = thread - lane_of(machine.batch.ids[thread]) + lowest_missing
    elsewhere = next(op for op, threads in waiting if absentee in threads)
    remark = doing(machine, elsewhere, np.array([absentee]), "wait here")
    return explain.lanes_missing(machine, arrivals[0].op, thread, meeting.masks[0], missing, remark)


def _numbered(keys: np.ndarray) -> np.ndarray:
    """Equal keys get equal numbers, counting from 0."""
    return np.unique(keys, return_inverse=True)[1].astype(np.int64, copy=False)

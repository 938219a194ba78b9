"""Arriving at a split barrier, and waiting for the end of its phase.

What is required here holds under every schedule, and not just the simulator's: whoever takes part in a phase
must already know that the one before it has ended, or it might count for that one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from warpwise.diagnostics.findings import Fault
from warpwise.hardware import NAMED_BARRIERS, WARP
from warpwise.sim.explain import split_barriers as explain
from warpwise.sim.explain.deadlocks import wrong_bytes
from warpwise.sim.explain.operands import block_not_started, no_such_rank, not_whole_warps
from warpwise.sim.explain.threads import blame
from warpwise.sim.ir import Issue
from warpwise.sim.ordering.epochs import make_epoch
from warpwise.sim.ordering.vector_clocks import BARRIERS_PER_BLOCK
from warpwise.sim.state.events import Issued, RemoteAccess
from warpwise.sim.state.machine import Machine
from warpwise.sim.state.split_barriers import Copy, SplitBarrier, Waiter
from warpwise.staging.threads import Span

_MARK = np.frombuffer(b"mbarrier", np.uint8)  # left in an mbarrier's bytes, so that a store over them shows
_CLUSTER_BARRIER = -NAMED_BARRIERS  # it counts as one more named barrier of the cluster's first block


@dataclass
class BarrierUsers:
    """The part of `warpwise.staging.threads.Threads` that has to do with barriers and clusters."""

    machine: Machine
    op: Issue
    threads: np.ndarray
    waiters: list[Waiter] = field(default_factory=list)  # held once the instruction's meaning is over
    first_phase: tuple[str, int] | None = None  # the first that they take part in, after its mbarrier's name

    def _create(self, block: int, address: int, name: str, count: int) -> SplitBarrier:
        clocks = self.machine.ordering.clocks
        key = block % clocks.cluster, address
        number = clocks.barrier_numbers.setdefault(key, len(clocks.barrier_numbers))
        if number >= BARRIERS_PER_BLOCK * clocks.cluster:
            raise Fault(explain.too_many_barriers(self.op, BARRIERS_PER_BLOCK))
        column = clocks.first_barrier_column + number
        barrier = SplitBarrier(clocks, name, block, address, column, count, self.op)
        self.machine.split_barriers[block, address] = barrier
        return barrier

    def _misuse(self, barrier: SplitBarrier, threads: np.ndarray) -> explain.Misuse:
        return explain.Misuse(self.machine, barrier, self.op, threads)

    def _arrive(
        self, barrier: SplitBarrier, threads: np.ndarray, expected_bytes: int = 0, release: bool = True
    ) -> None:
        if barrier.arrived + len(threads) > barrier.count:
            raise self._misuse(barrier, threads).too_many_arrivals()
        early = barrier.unaware(threads, barrier.phase - 1)
        if len(early):
            raise self._misuse(barrier, early).early_arrival()
        known = barrier.clocks.release(threads)
        barrier.release(known if release else barrier.clocks.without_threads(known))
        barrier.arrivers.update(threads.tolist())
        barrier.arrived += len(threads)
        barrier.arrival = self.op
        if expected_bytes:
            barrier.expected_bytes += expected_bytes
            barrier.expectation = self.op
        if barrier.all_arrived and not (barrier.expected_bytes or barrier.copied_bytes):
            barrier.end_phase()

    def _wait(self, barrier: SplitBarrier, threads: np.ndarray, phase: int) -> None:
        self.waiters.append(Waiter(barrier, self.op, threads, phase, self.machine.step))

    # An mbarrier lives in 8 bytes of shared memory, and has to be initialised.

    def init_barrier(self, barrier: Span, count: np.ndarray) -> None:
        machine, blocks = self.machine, self.machine.batch.block[self.threads]
        for (block, which, offset), chosen in _distinct_rows(blocks, barrier.which, barrier.offsets[:, 0]):
            address, name, data = self._place(block, which, offset)
            threads, old = self.threads[chosen], machine.split_barriers.get((block, address))
            if old and (old.arrived or old.copied_bytes):
                raise self._misuse(old, threads).initialised_again()
            new = self._create(block, address, name, int(count[chosen][0]))
            if len(threads) > 1:
                raise self._misuse(new, threads).initialised_by_several()
            new.initialised = make_epoch(machine.clock.tick(), int(machine.batch.ids[threads[0]]))
            new.array = machine.program.allocations[which]
            data[:] = _MARK

    def arrive(self, barrier: Span, expected: Any = 0, release: bool = True) -> None:
        expected = np.broadcast_to(expected, len(self.threads))
        for each, chosen in self._mbarriers(barrier, self.threads, self._blocks(self.threads, barrier.rank)):
            threads, nbytes = self.threads[chosen], int(expected[chosen].sum(dtype=np.int64))
            is_their_own = not release and (self.machine.batch.block[threads] == each.block).all()
            self._arrive(each, threads, nbytes, release or bool(is_their_own))

    def wait_for_phase(self, barrier: Span, parity: np.ndarray) -> None:
        for each, chosen in self._mbarriers(barrier, self.threads, self._blocks(self.threads, barrier.rank)):
            for value in np.unique(parity[chosen]).tolist():
                self._wait(each, self.threads[chosen & (parity == value)], value)

    def _start_copy(self, span: Span, thread: np.ndarray, block: np.ndarray, nbytes: int) -> None:
        """One thread's TMA load will count its bytes on that block's mbarrier."""
        ((barrier, _),) = self._mbarriers(span, thread, block)
        if len(barrier.unaware(thread, barrier.phase - 1)):
            raise self._misuse(barrier, thread).early_copy(nbytes)
        # A copy cannot land before it starts, so the phases that its thread saw end have ended by then.
        barrier.release(barrier.clocks.phases_known(int(thread[0])))
        barrier.copied_bytes += nbytes
        barrier.copies.append(Copy(self.op, int(thread[0]), self.machine.step, barrier.phase, nbytes))
        for time in self.machine.clock.now, self.machine.clock.now + 1:  # the copy's read, and its write
            self.machine.deliveries[time] = barrier, barrier.phase
            barrier.clocks.delivery_columns[time] = barrier.column

    def _mbarriers(self, span: Span, threads: Any, blocks: Any) -> Iterator[tuple[SplitBarrier, np.ndarray]]:
        """Each mbarrier that these threads name in those blocks, and which of the threads name it."""
        machine = self.machine
        for (block, which, offset), chosen in _distinct_rows(blocks, span.which, span.offsets[:, 0]):
            address, name, data = self._place(block, which, offset)
            users, barrier = threads[chosen], machine.split_barriers.get((block, address))
            if barrier is None or (data != _MARK).any():
                array, once_was = machine.program.allocations[which], barrier is not None
                raise Fault(explain.not_initialised(machine, self.op, users, array, name, once_was))
            ordered = machine.ordering.before(np.full(len(users), barrier.initialised), users)
            if not ordered.all():
                is_remote = machine.batch.block[users[0]] != block
                raise self._misuse(barrier, users[~ordered]).races_with_initialisation(is_remote)
            self.first_phase = self.first_phase or (barrier.name, barrier.phase)
            yield barrier, chosen

    def _place(self, block: int, which: int, offset: int) -> tuple[int, str, np.ndarray]:
        """An mbarrier's address, its name and its bytes."""
        allocation = self.machine.program.allocations[which]
        memory, address = self.machine.memories[allocation], allocation.base + offset
        name = str(allocation.cell(offset))
        if allocation.dtype.itemsize != len(_MARK):
            name = f"the mbarrier at byte {offset} of {allocation.name}"
        return address, name, memory.data[block * memory.stride + address :][: len(_MARK)]

    # A named barrier has no address, so it takes the negative of its number.

    def meet(self, number: np.ndarray, count: np.ndarray, wait: bool) -> None:
        most, blocks = self.machine.geometry.block_threads, self.machine.batch.block[self.threads]
        valid = (count > 0) & (count <= most) & (count % WARP == 0)
        if not valid.all():
            raise blame(self.machine, self.op, self.threads[~valid], not_whole_warps(most))
        for (block, which, size), chosen in _distinct_rows(blocks, number, count, step=WARP):
            barrier = self.machine.split_barriers.get((block, -which))
            barrier = barrier or self._create(block, -which, f"barrier {which}", size)
            if barrier.arrived and barrier.count != size:
                raise self._misuse(barrier, self.threads[chosen]).counts_disagree(size)
            barrier.count, barrier.set_by = size, self.op
            if wait:
                self._wait(barrier, self.threads[chosen], barrier.phase)
            self._arrive(barrier, self.threads[chosen])

    # Clusters

    def cluster_rank(self) -> np.ndarray:
        return (self.machine.batch.block[self.threads] % self.machine.program.cluster).astype(np.int32)

    def meet_cluster(self) -> None:
        first_blocks = self.machine.batch.block[self.threads] - self.cluster_rank()
        count = self.machine.ordering.clocks.cluster_threads
        for block in np.unique(first_blocks).tolist():
            barrier = self.machine.split_barriers.get((block, _CLUSTER_BARRIER))
            barrier = barrier or self._create(block, _CLUSTER_BARRIER, "the cluster's barrier", count)
            self._wait(barrier, self.threads[first_blocks == block], barrier.phase)
            self._arrive(barrier, self.threads[first_blocks == block])

    def _blocks(self, threads: np.ndarray, ranks: np.ndarray | None, at_once: bool = True) -> np.ndarray:
        """The block that each thread means by its rank, which must be known to have started.

        A copy does not reach it `at_once`. That block waits for the copy, and so cannot exit too soon.
        """
        machine = self.machine
        own, size = machine.batch.block[threads], machine.program.cluster
        if ranks is None:
            return own
        outside = (ranks < 0) | (ranks >= size)
        if outside.any():
            finding = no_such_rank(ranks[outside][0], size, in_mask=not at_once)
            raise blame(machine, self.op, threads[outside], finding)
        blocks = own - own % size + ranks
        for block in np.unique(blocks[blocks != own]).tolist():
            outsiders = threads[(blocks == block) & (own != block)]
            barrier = machine.split_barriers.get((block - block % size, _CLUSTER_BARRIER))
            if barrier is None or barrier.phase == 0 or len(barrier.unaware(outsiders, phase=0)):
                raise blame(machine, self.op, outsiders, block_not_started(block % size))
            if at_once:
                machine.emit(RemoteAccess(self.op, outsiders, block, machine.clock.tick()))
        return blocks


def let_through(machine: Machine, waiter: Waiter) -> None:
    """The threads see the end of the latest phase."""
    barrier, op, threads, _, since_step = waiter
    phase = barrier.phase - 1
    early = barrier.unaware(threads, phase - 1)
    if len(early):
        raise explain.Misuse(machine, barrier, op, early).early_wait(phase)
    if barrier.published is not None:
        barrier.clocks.acquire(threads, barrier.published)
    passage = waiter._replace(phase=phase)
    if machine.last_passage(barrier, int(threads[0]), after_phase=phase - 1):
        machine.stale_waits.append(passage)
    machine.passages[barrier].append(passage)
    machine.emit(Issued(op, threads, since_step, (barrier.name, phase)))


def settle(machine: Machine) -> None:
    """For when nobody can move. Copies are as slow as can be, so that no wait passes by luck."""
    batch, size = machine.batch, machine.program.cluster
    for (block, address), barrier in machine.split_barriers.items():
        if address == _CLUSTER_BARRIER and barrier.arrived:  # it does not wait for threads that have exited
            barrier.count = int(batch.alive[batch.block // size == block // size].sum())
        if barrier.all_arrived and barrier.copied_bytes == barrier.expected_bytes:
            barrier.end_phase()
        elif barrier.all_arrived and barrier.copied_bytes > barrier.expected_bytes:
            raise Fault(wrong_bytes(machine, barrier, "async-hazard"))


def _distinct_rows(*columns: np.ndarray, step: int = 1) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
    """Each different row, in the order that they first come, and which rows equal it."""
    keys = np.stack(columns, axis=1)
    for key in dict.fromkeys(map(tuple, keys[::step].tolist())):
        yield key, (keys == key).all(axis=1)

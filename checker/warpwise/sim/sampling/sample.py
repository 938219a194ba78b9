"""Chooses the blocks of a sample, and runs them within a budget of work. The arguments end as they began."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding
from warpwise.sim import ir
from warpwise.sim.checks import bounds
from warpwise.sim.core.batching import BATCH_THREADS, blocks_together
from warpwise.sim.core.scheduler import THREADS_PER_STEP, Scheduler
from warpwise.sim.geometry import Batch, Geometry
from warpwise.sim.sampling.nests import from_memory, innermost_nests
from warpwise.sim.sampling.others import Undo, share_tickets
from warpwise.sim.sampling.skipping import HURRIED, THOROUGH, Pace, Skipper
from warpwise.sim.sampling.tally import MOST_TOUCHED, Tally
from warpwise.sim.state.events import BlockEntered
from warpwise.sim.state.machine import Machine
from warpwise.sim.state.memory import host_memories
from warpwise.sim.state.report import Report

BUDGET = 450_000  # in the scheduler's steps. It is not a time, so that a sample is the same on any machine.
_OVERRUN = 1.75  # A batch that uses up the budget hurries, and is stopped at so many times that.
ROUNDS = 64  # the most batches in a sample
_ALIKE = 0.05  # If the work of the blocks so far differs by less than this, more would tell nothing new.
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class _OutOfBudget(Exception):
    pass


@dataclass
class Round:
    """A batch that has run."""

    blocks: np.ndarray
    tally: Tally
    skipped: set[ir.Loop]
    work: float
    finished: bool


@dataclass
class Sampler:
    program: ir.Program
    geometry: Geometry
    rounds: list[Round] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # of accesses that were out of bounds

    def __post_init__(self) -> None:
        self.memories = host_memories(self.program, (), ())
        self.cluster = self.program.cluster
        self.clusters = self.geometry.blocks // self.cluster
        together = min(
            blocks_together(self.program, self.geometry), BATCH_THREADS // self.geometry.block_threads
        )
        self._per_batch = max(together // self.cluster, 1)

    def take(self) -> None:
        """Raises `Fault` if the kernel cannot run."""
        try:
            self._take_spread()
        except Fault:
            # Its threads may wait for blocks or iterations that were left out. If not, this fails too.
            self.rounds = [self._run(np.arange(min(self._per_batch, self.clusters)), None, BUDGET)]

    def _take_spread(self) -> None:
        """First a few blocks, to see what one costs. Then as many as the budget allows, if they differ."""
        order = _spread(self.clusters, ROUNDS * self._per_batch)
        count, data_decides = 3, _has_loop_that_data_decides(self.program)  # a rare block may then be long
        if self.program.asynchronous:  # Each block costs so much that there may be no room for the ends.
            order, count = order[np.argsort(self.stands_alone(order * self.cluster), kind="stable")], 1
        while len(order) and count and len(self.rounds) < ROUNDS:
            self.rounds.append(self._run(np.sort(order[:count]), THOROUGH, BUDGET))
            order = order[count:]
            if len(self.rounds) > 2 and self.unevenness() <= _ALIKE and not data_decides:
                return
            if len(self.rounds) > 2 and sum(each.tally.touched for each in self.rounds) > MOST_TOUCHED / 2:
                self.rounds[-1].tally.touches.clear()
            count = self._affordable(BUDGET - sum(each.work for each in self.rounds))

    def _affordable(self, budget: float) -> int:
        """How many clusters the next batch can have. Part of its work does not grow with its size."""
        last = self.rounds[-1]
        fixed = last.tally.skipper.cost if not self.program.asynchronous else 0
        each = max(last.work - fixed, 1) / len(last.blocks) * self.cluster
        with_room = MOST_TOUCHED * len(last.blocks) / self.cluster / max(last.tally.touched, 1)
        return int(np.clip((budget - fixed) / each, 0, min(self._per_batch, max(with_room, 1))))

    def unevenness(self) -> float:
        """How much the work of the sampled blocks differs: its standard deviation over its mean."""
        work = []
        for each in self.rounds:
            by_warp = sum(block.cost * runs for block, runs in each.tally.runs.items())
            by_block = np.reshape(by_warp, (len(each.blocks), -1)).sum(axis=1)
            work += list(by_block[~self.stands_alone(each.blocks)])
        return float(np.std(work) / np.mean(work)) if work else 0

    def stands_alone(self, blocks: np.ndarray) -> np.ndarray:
        """The first and the last block often have work of their own, so they stand for no others."""
        return np.isin(blocks // self.cluster, (0, self.clusters - 1))

    def window(self, threads: int, pace: Pace | None) -> Iterator[Round]:
        """Consecutive blocks with about so many threads, to see what they share. Without a `pace`, no
        iteration is skipped, so every address is a true one.
        """
        wanted = min(max(threads // self.geometry.block_threads // self.cluster, 1), self.clusters)
        first, budget = (self.clusters - wanted) // 2, BUDGET / 3
        with suppress(Fault):
            for start in range(first, first + wanted, self._per_batch):
                latest = self._run(
                    np.arange(start, min(start + self._per_batch, first + wanted)), pace, budget
                )
                yield latest
                budget -= latest.work
                if budget < latest.work:
                    return

    def _run(self, clusters: np.ndarray, pace: Pace | None, budget: float) -> Round:
        blocks = (clusters[:, None] * np.int64(self.cluster) + np.arange(self.cluster)).ravel()
        machine = Machine(self.program, self.geometry, Report(), dict(self.memories), None, to_the_end=True)
        skipper = Skipper(machine, pace)
        done = Round(blocks, Tally(machine, skipper), skipper.skipped, 0, finished=False)

        def spend(event: BlockEntered) -> None:
            # Threads that have parted take longer, since their registers are saved among the whole batch's.
            threads = max(len(machine.threads), machine.batch.size / 4)
            done.work += event.block.cost * (1 + threads / THREADS_PER_STEP)
            if done.work > budget and skipper.pace is THOROUGH:
                skipper.pace = HURRIED
            if done.work > _OVERRUN * budget:
                raise _OutOfBudget
            if machine.report.findings:  # the first is enough
                machine.detach_checks()

        machine.on(BlockEntered, spend)
        machine.attach_checks([bounds.watch])
        undo = Undo(machine)
        if pace:
            share_tickets(machine, self.geometry.blocks / len(blocks))
        try:
            with np.errstate(all="ignore"), suppress(_OutOfBudget):
                machine.start(Batch(self.geometry, blocks))
                Scheduler(machine, np.inf, None).run()
                done.finished = True
        finally:
            undo.restore()
            machine.handlers.clear()
        if not skipper.skipped:  # or else an index may only have been thrown off by a skip
            self.findings += machine.report.findings
        return done


def _has_loop_that_data_decides(program: ir.Program) -> bool:
    loaded = from_memory(program.ops)
    branches = (op for nest in set(innermost_nests(program).values()) for op in nest.exits)
    return any(loaded & op.reads for op in branches)


def _spread(count: int, most: int) -> np.ndarray:
    """Distinct numbers below `count`, in an order in which any first few lie evenly over the range.

    Multiples of the golden ratio do so, and fall in step with no grid's rows. The two ends come early.
    """
    evenly = ((0.45 + np.arange(min(4 * count, most)) * _GOLDEN_RATIO) % 1 * count).astype(np.int64)
    wanted = np.concatenate([evenly[:1], [0, count - 1], evenly])
    return wanted[np.sort(np.unique(wanted, return_index=True)[1])]

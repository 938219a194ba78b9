"""Runs a long loop in a few bursts of iterations, and skips what lies between them.

The first burst stands for itself. What remains is cut into equal stretches, and a burst from the middle of
each stands for all of it: its iterations have a *weight* above 1. To skip is to advance the loop's induction
variables. So unlike any other observer this one changes the run, whose results then mean nothing.
"""

from collections import ChainMap
from dataclasses import dataclass, field

import numpy as np

from warpwise.sim import ir
from warpwise.sim.sampling.nests import Nest, innermost_nests
from warpwise.sim.state.events import BatchStarted, BlockEntered, OpStarted
from warpwise.sim.state.machine import Machine
from warpwise.sim.values import Vector
from warpwise.staging.actions import Action

BURST_COST = 3000  # A burst of costly iterations ends sooner. The unit is that of `ir.Block.cost`.
PATIENCE = 40_000  # the same for a loop that may end early, which only running it can show
_ALIGNED = 16  # the floats in a burst of DRAM
_FARTHEST = 1 << 40  # A loop that would go on for longer is taken to have no bound.
_MOST_STAGES = 16  # A loop that only sets up a pipeline has no more iterations than this.


@dataclass(frozen=True)
class Pace:
    burst: int  # the most iterations in one: a power of two, so that it covers whole sectors
    stretches: int


THOROUGH, HURRIED = Pace(32, 3), Pace(1, 1)
GLANCE = Pace(4, 0)  # the first few iterations alone


@dataclass
class Visit:
    """How far the running threads have got since they entered a loop."""

    cost_at_start: int
    at_start: dict[str, np.ndarray]  # each induction variable, for all the batch's threads
    done: int = 0  # iterations in this burst
    burst: int = 0  # the length of the later ones, once the first is over
    stretches_left: int = 0
    stretch: np.ndarray | None = None  # the length of one, for each thread
    owed: np.ndarray | float = 0  # what was rounded off the last skip
    steps: dict[str, np.ndarray] | None = None  # what an iteration adds to each induction variable


@dataclass
class PipelineVisit(Visit):
    """A pipeline's warps go round at different times, so each thread keeps its own count."""

    tests: np.ndarray = field(kw_only=True)  # how often it has come to the loop's test
    is_cut: np.ndarray = field(kw_only=True)  # whether it leaves after the burst


class Skipper:
    def __init__(self, machine: Machine, pace: Pace | None) -> None:
        """With no `pace`, nothing is skipped."""
        self.machine, self.pace = machine, pace
        self.nests = innermost_nests(machine.program)
        self.skipped: set[ir.Loop] = set()
        self.skips = 0  # how many there have been
        self.cost = 0
        self._by_loop = {nest.loop: nest for nest in self.nests.values()}
        self._by_test = {nest.test: nest for nest in self._by_loop.values() if _may_skip(nest)}
        machine.on(BatchStarted, self._batch_started)
        machine.on(BlockEntered, self._block_entered)
        if self._by_test and pace:
            machine.on(OpStarted, self._op_started)

    def weights(self, nest: Nest | None) -> np.ndarray:
        """For each warp, how many runs of a block of this loop one run now stands for."""
        while nest and nest not in self._weights:
            nest = nest.outer
        return self._weights[nest]

    def _batch_started(self, event: BatchStarted) -> None:
        batch = self.machine.batch
        self._visits: dict[Nest, Visit] = {}
        self._weights: dict[Nest | None, np.ndarray] = {None: np.ones(batch.warp[-1] + 1)}

    def _block_entered(self, event: BlockEntered) -> None:
        self.cost += event.block.cost

    def _op_started(self, event: OpStarted) -> None:
        op = event.op
        if op in self._by_test:
            nest = self._by_test[op]
            (self._at_test_of_pipeline if nest.is_pipelined else self._at_test)(nest)
        elif isinstance(op, ir.Enter) and (loop := self._by_loop.get(op.loop)) and not loop.is_pipelined:
            self._visits.pop(loop, None)
            self._weights.pop(loop, None)

    def _at_test(self, nest: Nest) -> None:
        visit = self._visits.get(nest)
        if visit is None:
            self._visits[nest] = Visit(
                self.cost, {name: self._of_all(name) for name in self._advancing(nest)}
            )
            return
        visit.done += 1
        if not visit.burst and self._has_seen_enough(nest, visit):
            self._plan(nest, visit)
        elif visit.stretch is not None and visit.done == visit.burst:
            self._next_burst(nest, visit, visit.stretch - visit.burst)

    def _at_test_of_pipeline(self, nest: Nest) -> None:
        """Its phases follow its counter, so it can be ended but not jumped into.

        The first iteration stands for itself, and the next one or two for all the rest.
        """
        threads, warps = self.machine.threads, self.machine.batch.warp
        visit = self._pipeline_visit(nest)
        assert visit.steps is not None
        done = visit.tests[threads]
        visit.tests[threads] += 1
        for name, at_start in visit.at_start.items():
            now = self._of_all(name)[threads]
            at_start[threads[done == 0]] = now[done == 0]
            visit.steps[name][threads[done == 1]] = (now - at_start[threads])[done == 1]
        if (done == 1).any():
            left = self._left_by_warp(np.where(done == 1, self._iterations_left(nest, visit), 0))
            if left.max() < _FARTHEST and not _sets_up(nest, left) and (is_long := left > visit.burst).any():
                self._weights[nest] = np.where(is_long, left / visit.burst, self.weights(nest))
                visit.is_cut |= is_long[warps]
                self.skipped.add(nest.loop)
                self.skips += 1
        if (is_over := visit.is_cut[threads] & (done > visit.burst)).any():
            self._skip(visit, np.where(is_over, self._iterations_left(nest, visit), 0))

    def _pipeline_visit(self, nest: Nest) -> PipelineVisit:
        visit, size = self._visits.get(nest), self.machine.batch.size
        if not isinstance(visit, PipelineVisit):
            at_start, steps = ({name: np.zeros(size) for name in self._advancing(nest)} for _ in range(2))
            # A block that has jobs of different lengths often takes a long one and a short one by turns.
            inner = (each for each in self._by_loop.values() if each.outer is nest and each.is_pipelined)
            burst = 2 if any(nest.sets_length_of(each) for each in inner) else 1
            tests, is_cut = np.zeros(size, np.int64), np.zeros(size, bool)
            visit = PipelineVisit(self.cost, at_start, burst=burst, steps=steps, tests=tests, is_cut=is_cut)
            self._visits[nest] = visit
        return visit

    def _pace_of(self, nest: Nest) -> Pace:
        assert self.pace
        # A glance is for addresses, and a loop that accesses nothing may be working one out.
        return THOROUGH if self.pace is GLANCE and not nest.reaches_global_memory else self.pace

    def _has_seen_enough(self, nest: Nest, visit: Visit) -> bool:
        pace, cost = self._pace_of(nest), self.cost - visit.cost_at_start
        if nest.may_end_early and pace is THOROUGH and cost < PATIENCE:
            return False
        return visit.done >= pace.burst or (visit.done.bit_count() == 1 and cost >= BURST_COST)

    def _plan(self, nest: Nest, visit: Visit) -> None:
        """The first burst is over."""
        pace, warps = self._pace_of(nest), self.machine.batch.warp
        visit.burst = min(1 << visit.done.bit_length() - 1, pace.burst)
        visit.steps = {name: (self._of_all(name) - old) / visit.done for name, old in visit.at_start.items()}
        left = self._left_by_warp(self._iterations_left(nest, visit))
        if left.max() >= _FARTHEST:
            return
        is_long = left > pace.stretches * visit.burst
        if not is_long.any():
            return
        stretch = np.where(is_long, left / max(pace.stretches, 1), visit.burst)
        self._weights[nest] = self.weights(nest.outer) * stretch / visit.burst
        visit.stretch, visit.stretches_left = stretch[warps], pace.stretches
        self.skipped.add(nest.loop)
        self._next_burst(nest, visit, (visit.stretch - visit.burst) / 2)

    def _left_by_warp(self, left: np.ndarray) -> np.ndarray:
        """A warp goes round until its last lane has finished."""
        warps = self.machine.batch.warp
        by_warp = np.zeros(warps[-1] + 1, np.int64)
        np.maximum.at(by_warp, warps[self.machine.threads], left)
        return by_warp

    def _next_burst(self, nest: Nest, visit: Visit, gap: np.ndarray) -> None:
        skipped = self._iterations_left(nest, visit)
        if visit.stretches_left:
            # A thread that walks along a row has to land where it would have begun a sector.
            unit = 1 if nest.has_inner_loop else min(visit.burst, _ALIGNED)
            whole_gap, visit.owed = np.divmod(gap + visit.owed, unit)
            skipped = np.minimum(skipped, unit * whole_gap[self.machine.threads].astype(np.int64))
        else:
            visit.stretch = None
        self._skip(visit, skipped)
        visit.stretches_left -= 1
        visit.done = 0

    def _skip(self, visit: Visit, iterations: np.ndarray) -> None:
        advanced = self._advanced(visit, iterations)
        self.machine.registers.update(advanced)
        self.machine.registers.changed.update(advanced)
        self.skips += 1

    def _iterations_left(self, nest: Nest, visit: Visit) -> np.ndarray:
        """For each running thread, how many iterations it takes for the test to come out the other way."""
        assert nest.test
        registers, condition = self.machine.registers, nest.test.operands[0]
        staying = not (isinstance(nest.test, ir.Branch) and nest.is_left_by(nest.test.targets[0]))

        def goes_on(iterations: np.ndarray) -> np.ndarray:
            later = ChainMap(self._advanced(visit, iterations, condition.reads), registers)
            return condition.evaluate(later) == staying

        # An exponential search, and then a binary one. The loop goes on at `low`, and not at `high`.
        high = np.zeros(len(registers.threads), np.int64)
        low = high - 1
        while (further := goes_on(high) & (high < _FARTHEST)).any():
            low, high = np.where(further, high, low), np.where(further, 4 * high + 1, high)
        while (high - low > 1).any():
            middle = (low + high + 1) // 2
            further = goes_on(middle) & (middle < high)
            low, high = np.where(further, middle, low), np.where(further, high, middle)
        return high

    def _advanced(
        self, visit: Visit, iterations: np.ndarray, only: frozenset[str] | None = None
    ) -> dict[str, Vector]:
        assert visit.steps is not None
        registers, advanced = self.machine.registers, {}
        for name in visit.steps.keys() & (only or visit.steps):
            value, change = (
                registers[name],
                self.machine.batch.pick(visit.steps[name], registers.threads) * iterations,
            )
            if value.dtype.kind != "f":
                change = np.rint(change).astype(np.int64)
            advanced[name] = value + change.astype(value.dtype)
        return advanced

    def _advancing(self, nest: Nest) -> list[str]:
        """A sum of floats can stay behind, unless it is what counts the iterations."""
        assert nest.test
        kinds = {name: self.machine.registers[name].dtype.kind for name in nest.induction_variables}
        return [name for name, kind in kinds.items() if kind in "iu" or name in nest.test.reads]

    def _of_all(self, name: str) -> np.ndarray:
        values = np.zeros(self.machine.batch.size)
        values[self.machine.threads] = self.machine.registers[name]
        return values


def _may_skip(nest: Nest) -> bool:
    """Of a pipeline, only the outermost loops can be cut short: the phases of the others carry over."""
    return nest.test is not None and not (nest.outer and nest.is_pipelined)


def _sets_up(nest: Nest, left: np.ndarray) -> bool:
    return left.max() < _MOST_STAGES and not (nest.has_inner_loop and Action.WAIT_FOR_PHASE in nest.actions)

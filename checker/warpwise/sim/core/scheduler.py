"""Decides which threads run next.

Each group of threads has its own place in the program. The group that is earliest runs, so groups
that part at a branch join again after it, and one that waits never holds up the others.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding
from warpwise.sim import ir
from warpwise.sim.core import access, convergence, issuing, operations
from warpwise.sim.core.loops import Loops, Spinner
from warpwise.sim.explain import control_flow as explain
from warpwise.sim.explain.deadlocks import deadlock
from warpwise.sim.explain.threads import doing
from warpwise.sim.state import events
from warpwise.sim.state.machine import Machine
from warpwise.sim.sync import collectives, split_barriers

THREADS_PER_STEP = 1024  # work on this many threads takes about as long as starting an operation does
STEPS_AFTER_FAULT = 50_000  # a run goes on a little after a fault, since what follows may show its cause
STRAGGLER_ROUNDS = 8


class Scheduler:
    """Runs one batch."""

    def __init__(self, machine: Machine, step_limit: float, split: convergence.Split | None) -> None:
        self.machine = machine
        self.step_limit = step_limit
        self.steps_done = 0.0
        self._steps_since_fault = 0.0
        self.loops = Loops(machine)
        self.at_barriers: dict[ir.Wait, np.ndarray] = {}
        self.at_issues: dict[ir.Issue, np.ndarray] = {}  # waiting for the rest of their warp or warpgroup
        self.at_collectives: list[collectives.Arrival] = []
        self.spinners: list[Spinner] = []
        self.held_back: dict[int, list[tuple[ir.Fence, np.ndarray]]] = defaultdict(list)
        """Threads past a fence, by the round of waking in which they go on, unless nobody else can."""
        self._round = 0
        self._versions_at_fences: dict[ir.Fence, np.ndarray] = {}
        self._live_after = {block.end: block.live_out for block in machine.program.blocks}
        # A terminator's handler returns the next block if the same group can go straight on.
        self._handlers: dict[type, Callable[[Any], Any]] = {
            ir.Assign: partial(operations.assign, machine),
            ir.Poison: partial(operations.poison, machine),
            ir.IsNone: partial(operations.is_none, machine),
            ir.Require: partial(operations.require, machine),
            ir.NotNegative: partial(operations.not_negative, machine),
            ir.Print: partial(operations.print_line, machine),
            ir.ActiveMask: partial(convergence.active_mask, machine, split),
            ir.Bind: lambda op: None,  # it is there for observers
            ir.Subscript: partial(access.locate, machine),
            ir.Access: partial(access.perform, machine),
            ir.Enter: self.loops.enter,
            ir.Jump: lambda op: op.targets[0],
            ir.Branch: self._branch,
            ir.Exit: self._exit,
            ir.Repeat: self._repeat,
            ir.Fence: self._fence,
            ir.Barrier: self._barrier,
            ir.GridBarrier: self._barrier,
            ir.Collective: self._collective,
            ir.Issue: self._issue,
        }
        if machine.handlers[events.OpStarted]:
            self._handlers = {kind: partial(self._announce, each) for kind, each in self._handlers.items()}

    def run(self) -> None:
        """Run the batch to its end. Raises `Fault` if it cannot get there."""
        machine = self.machine
        while machine.batch.living:
            if not machine.ready:
                try:
                    self._wake()
                finally:
                    machine.emit(events.Woken())
            number = min(machine.ready)
            machine.registers.switch(machine.ready.pop(number))
            block: ir.Block | None = machine.program.blocks[number]
            while block:
                block = self._step(block)
        machine.emit(events.BatchFinished())

    def _step(self, block: ir.Block) -> ir.Block | None:
        """Run one basic block. Returns the next, if the same group is still the earliest."""
        machine, handlers, threads = self.machine, self._handlers, self.machine.threads
        steps = block.cost * (1 + len(threads) / THREADS_PER_STEP)
        self.steps_done += steps
        if machine.report.findings:
            self._steps_since_fault += steps
        if self.at_barriers or self.at_collectives or self.at_issues:
            self._notice_bypass(block)
        machine.step += 1
        machine.emit(events.BlockEntered(block))
        for op in block.ops:
            handlers[type(op)](op)
        machine.registers.changed |= block.writes
        following = handlers[type(block.end)](block.end)
        if following and machine.ready and min(machine.ready) <= following.number:
            self._pause(block.end)
            self._make_ready(following, threads)
            return None
        return following

    def _announce(self, handler: Callable[[ir.Op], Any], op: ir.Op) -> Any:
        self.machine.emit(events.OpStarted(op))
        try:
            return handler(op)
        finally:
            self.machine.emit(events.OpEnded(op))

    def _pause(self, op: ir.Terminator) -> None:
        self.machine.registers.save(self._live_after[op])

    def _make_ready(self, block: ir.Block, threads: np.ndarray) -> None:
        ready = self.machine.ready
        ready[block.number] = self.machine.batch.union(ready.get(block.number), threads)

    def _resume(self, op: ir.Wait) -> None:
        self._pause(op)
        self._make_ready(op.targets[0], self.machine.threads)

    # Terminators

    def _branch(self, op: ir.Branch) -> ir.Block | None:
        machine, (yes, no) = self.machine, op.targets
        if machine.poison.registers:
            machine.use(op, "branch", op.reads)
        taken = op.operands[0].evaluate(machine.registers)
        if not taken.ndim:  # one number for all the threads, as in most loops
            return yes if taken else no
        takers = np.count_nonzero(taken)
        if takers == 0:
            return no
        if takers == taken.size:
            return yes
        self._pause(op)
        self._make_ready(yes, machine.threads[taken])
        self._make_ready(no, machine.threads[~taken])
        return None

    def _exit(self, op: ir.Exit) -> None:
        self.machine.registers.changed.clear()
        self.machine.batch.alive[self.machine.threads] = False
        self.machine.batch.living -= len(self.machine.threads)

    def _repeat(self, op: ir.Repeat) -> ir.Block | None:
        spinner = self.loops.repeat(op)
        long_after_fault = self._steps_since_fault > STEPS_AFTER_FAULT
        if long_after_fault and self.machine.to_the_end:
            self.machine.detach_checks()
        elif long_after_fault:
            raise Fault(self.loops.too_long())
        if self.steps_done > self.step_limit:
            raise Fault(self.loops.too_long())
        self.loops.require_end_within(op, self.step_limit - self.steps_done, self.steps_done)
        if spinner is None:
            return op.targets[0]
        self._pause(op)
        self.spinners.append(spinner)
        return None

    def _fence(self, op: ir.Fence) -> None:
        """Let the others go first, and hold one thread longer, so that a reader which does not wait races."""
        machine, threads = self.machine, self.machine.threads
        machine.ordering.fence(threads, op)
        self._pause(op)
        versions = self._versions_at_fences.setdefault(op, np.full(machine.batch.size, -1))
        # Threads that come round again with memory unchanged stay together, so that their spinning shows.
        if (versions[threads] != machine.memory_version).any():
            versions[threads] = machine.memory_version
            self.held_back[self._round + STRAGGLER_ROUNDS].append((op, threads[-1:]))
            threads = threads[:-1]
        if len(threads):
            self.held_back[self._round + 1].append((op, threads))

    def _barrier(self, op: ir.Wait) -> ir.Block | None:
        machine = self.machine
        if len(machine.threads) == machine.batch.living:
            collectives.pass_barrier(machine, op)
            machine.bypassed.pop(op, None)
            return op.targets[0]
        self._pause(op)
        self.at_barriers[op] = machine.batch.union(self.at_barriers.get(op), machine.threads)
        return None

    def _collective(self, op: ir.Collective) -> ir.Block | None:
        arrival = collectives.arrive(self.machine, op)
        meeting = collectives.Meeting(self.machine, [arrival])
        if not meeting.missing.any():
            meeting.hold()
            return op.targets[0]
        self._pause(op)
        self.at_collectives.append(arrival)
        return None

    def _issue(self, op: ir.Issue) -> ir.Block | None:
        self._pause(op)
        machine, threads = self.machine, self.machine.threads
        if len(issuing.in_whole_teams(machine, op, threads)) == len(threads):
            return op.targets[0] if issuing.perform(machine, op) else None
        self.at_issues[op] = machine.batch.union(self.at_issues.get(op), threads)
        return None

    # Waiting

    def _waiting(self) -> list[tuple[ir.Wait, np.ndarray]]:
        """Who is at a plain barrier or a warp instruction."""
        return [*self.at_barriers.items(), *((each.op, each.threads) for each in self.at_collectives)]

    def _notice_bypass(self, block: ir.Block) -> None:
        """Mark the running threads, if they have gone round a wait where their block or warp is waiting."""
        machine, batch, running = self.machine, self.machine.batch, self.machine.threads
        for op, waiting in (*self._waiting(), *self.at_issues.items()):
            if block not in op.joins:
                continue
            if isinstance(op, ir.Issue):
                teams = issuing.teams(machine, op)
            else:
                teams = batch.warp if isinstance(op, ir.Collective) else batch.block
            marks = machine.bypassed.setdefault(op, np.zeros(batch.size, bool))
            marks[running[np.isin(teams[running], teams[waiting])]] = True
            if marks.any() and not machine.report.findings:
                machine.report.bypass_came_first = True

    def _wake(self) -> None:
        """Nobody is ready: let go all who can go."""
        machine = self.machine
        self.at_collectives = collectives.wake(machine, self.at_collectives, self._resume)
        for op in self._gathered(self.at_barriers, collectives.may_pass):
            collectives.pass_barrier(machine, op)
            if op in machine.bypassed:
                machine.bypassed[op][machine.threads] = False
            self._resume(op)
        for op in self._gathered(self.at_issues, issuing.in_whole_teams):
            if issuing.perform(machine, op):
                self._resume(op)
        self._wake_waiters()
        if not machine.ready:
            split_barriers.settle(machine)
            self._wake_waiters()
        self._wake_paused()
        if not machine.ready:
            raise Fault(self._stuck())

    def _gathered(self, waiting: dict[Any, np.ndarray], may_go: Callable[..., np.ndarray]) -> Iterator[Any]:
        """Takes out the threads that may go. Yields each operation that has any, with those running."""
        for op, threads in list(waiting.items()):
            going = may_go(self.machine, op, threads)
            if len(going):
                waiting[op] = np.setdiff1d(threads, going, assume_unique=True)
                if not len(waiting[op]):
                    del waiting[op]
                self.machine.registers.switch(going)
                yield op

    def _wake_waiters(self) -> None:
        machine = self.machine
        for waiter in machine.waiters:
            if waiter.may_pass:
                split_barriers.let_through(machine, waiter)
                machine.registers.switch(waiter.threads)
                self._resume(waiter.op)
        machine.waiters = [waiter for waiter in machine.waiters if not waiter.may_pass]

    def _wake_paused(self) -> None:
        version = self.machine.memory_version
        for spinner in self.spinners:
            if spinner.memory_version != version:
                self._make_ready(spinner.op.targets[0], spinner.threads)
        self.spinners = [spinner for spinner in self.spinners if spinner.memory_version == version]
        self._round += 1
        if self.held_back and not self.machine.ready:
            self._round = min(self.held_back)
        for fence, threads in self.held_back.pop(self._round, []):
            self._make_ready(fence.targets[0], threads)

    def _stuck(self) -> Finding:
        """Nobody can move. The most particular kind of wait says best why."""
        machine, waiting = self.machine, self._waiting()
        others = [doing(machine, op, threads[:1], "wait here") for op, threads in waiting]
        for issue, threads in self.at_issues.items():
            if finding := issuing.stuck(machine, issue, threads):
                return finding
        if machine.waiters:
            return deadlock(machine, others)
        if self.spinners:
            return self.loops.stuck(self.spinners, others)
        if self.at_collectives:
            return collectives.stuck(machine, self.at_collectives, waiting)
        return explain.different_barriers(machine, self.at_barriers)

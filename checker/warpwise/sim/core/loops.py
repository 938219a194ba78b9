"""Follows loops: one that spins must let other threads run, and one that never ends must be named."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding, Remark
from warpwise.sim.core.lookahead import iterations_ahead
from warpwise.sim.explain import control_flow as explain
from warpwise.sim.ir import Enter, Loop, Repeat
from warpwise.sim.state.machine import Machine

_TURN = 1024  # after this many iterations of a `while` loop, other threads get a turn in any case
_POLLING_TURN = 32
STEPS_BEFORE_LOOKING = 50_000  # Most kernels have ended by then, or have met a fault that says more.


class Spinner(NamedTuple):
    """Threads that have paused at the end of an iteration."""

    op: Repeat
    threads: np.ndarray
    memory_version: int | None  # if set, the loop is sure to repeat itself while memory has this version


class Loops:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.iterations: Counter[Loop] = Counter()  # since each was entered
        self._entered: dict[Loop, int] = {}  # at which of the machine's steps
        self._lengths: Counter[Loop] = Counter()  # the steps from then to the end of its latest iteration
        self._last_iteration: dict[Loop, tuple[int, list[np.ndarray]]] = {}
        self._next_look: dict[Loop, float] = {}  # after how many steps of the batch

    def enter(self, op: Enter) -> None:
        self.iterations[op.loop] = self._lengths[op.loop] = 0
        self._entered[op.loop] = self.machine.step
        self._last_iteration.pop(op.loop, None)

    def repeat(self, op: Repeat) -> Spinner | None:
        """The running group goes round again. Returns a spinner if it should pause first."""
        loop, machine = op.loop, self.machine
        self.iterations[loop] += 1
        self._lengths[loop] = self.machine.step - self._entered[loop]
        if loop.counted and not loop.polls:
            return None
        if loop.course is not None and self._consults_only_constants(loop):
            if self._is_unchanged(loop, loop.course):
                raise Fault(explain.endless(machine, loop, machine.threads))
        elif loop.state is not None and self._is_unchanged(loop, loop.state, machine.memory_version):
            return Spinner(op, machine.threads, machine.memory_version)
        turn = _POLLING_TURN if loop.polls else _TURN
        return Spinner(op, machine.threads, None) if self.iterations[loop] % turn == 0 else None

    def require_end_within(self, op: Repeat, steps_left: float, steps_done: float) -> None:
        """Raises `Fault` if the loop is sure to take more. It looks again each time the work has doubled."""
        if steps_done < self._next_look.get(op.loop, STEPS_BEFORE_LOOKING):
            return
        self._next_look[op.loop] = 2 * steps_done
        if ahead := iterations_ahead(self.machine, op, steps_left):
            raise Fault(explain.out_of_steps(op.loop, self.iterations[op.loop] + ahead, foreseen=True))

    def too_long(self) -> Finding:
        """Blames the loop that has been going round for longest, and not a short one inside it."""
        ((loop, _),) = self._lengths.most_common(1)
        return explain.out_of_steps(loop, self.iterations[loop])

    def _consults_only_constants(self, loop: Loop) -> bool:
        """Whether no thread can change the memory that its end depends on. Two arguments may share one."""
        return all(self.machine.memories[array].is_only_loaded for array in loop.consults)

    def _is_unchanged(self, loop: Loop, registers: tuple[str, ...], memory_version: int = 0) -> bool:
        """Whether the same threads ended their last iteration with the same in these registers."""
        old_version, before = self._last_iteration.get(loop, (None, []))
        now = [*(self.machine.registers[name] for name in registers), self.machine.threads]
        self._last_iteration[loop] = memory_version, now
        return old_version == memory_version and all(map(_are_equal, before, now))

    def stuck(self, spinners: list[Spinner], others: list[Remark]) -> Finding:
        """For when nobody can move, and some spin."""
        for spinner in spinners:
            if not spinner.op.loop.polls:
                return explain.endless(self.machine, spinner.op.loop, spinner.threads)
        op = spinners[0].op
        threads = np.sort(np.concatenate([each.threads for each in spinners if each.op is op]))
        return explain.spins_in_vain(self.machine, op.loop, threads, others)


def _are_equal(old: np.ndarray, new: np.ndarray) -> bool:
    """`np.array_equal`, but quicker, since it is asked in every iteration."""
    return old.shape == new.shape and not np.count_nonzero(old != new)

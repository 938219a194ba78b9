"""Watches loops: one that spins must let other threads run, and one that never ends must be named."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from warpwise.sim.findings import Finding, Remark
from warpwise.sim.machine.state import State
from warpwise.sim.program import Loop, Repeat

_TURN = 1024
_POLLING_TURN = 32
"""Iterations of a `while` loop after which other threads get a turn in any case."""


@dataclass(frozen=True)
class Spinner:
    """Lanes that have paused at the end of an iteration."""

    op: Repeat
    lanes: np.ndarray
    version: int | None
    """If set, the loop is sure to repeat itself until memory differs from this version."""


class Loops:
    def __init__(self, state: State) -> None:
        self.state = state
        self._iterations: Counter[Loop] = Counter()
        self._last: dict[Loop, tuple[int, list[np.ndarray]]] = {}

    def enter(self, loop: Loop) -> None:
        self._iterations[loop] = 0
        self._last.pop(loop, None)

    def repeat(self, op: Repeat) -> Spinner | None:
        """The running group goes round again. Returns a spinner if it should pause first."""
        loop, state = op.loop, self.state
        self._iterations[loop] += 1
        if loop.counted and not loop.polls:
            return None
        if loop.state is not None:
            version, before = self._last.get(loop, (-1, []))
            now = [state.lanes, *(state.registers[name] for name in loop.state)]
            self._last[loop] = state.version, now
            if version == state.version and all(map(np.array_equal, before, now)):
                return Spinner(op, state.lanes, version)
        if self._iterations[loop] % (_POLLING_TURN if loop.polls else _TURN) == 0:
            return Spinner(op, state.lanes, None)
        return None

    def out_of_steps(self) -> Finding:
        """Blame the loop that has gone round most often since it was entered."""
        ((loop, count),) = self._iterations.most_common(1)
        remark = Remark(loop.site, f"still running after {count:,} iterations")
        if loop.counted:
            why = (
                "The simulator gives up on this much work. Check the loop's bounds, or try a smaller launch."
            )
            return Finding("step-limit", "this loop takes too long to simulate", why, (remark,))
        return Finding(
            "step-limit", "this loop does not seem to end", "Does its condition ever become false?", (remark,)
        )

    def stuck(self, spinners: list[Spinner], others: list[Remark]) -> Finding:
        """For when nobody can move, and some spin."""
        batch, geometry = self.state.batch, self.state.report.geometry
        endless = [spinner for spinner in spinners if not spinner.op.loop.polls]
        first = (endless or spinners)[0]
        threads = batch.ids[first.lanes]
        remark = Remark(first.op.loop.site, f"{geometry.crowd_name(threads)} would repeat it for ever")
        if endless:
            why = "An iteration changes nothing that the loop's condition depends on."
            return Finding("step-limit", "this loop never ends", why, (remark,), threads=(int(threads[0]),))
        why = "The loop waits for a value in memory that no running thread is left to write."
        if batch.first_block + batch.blocks < geometry.blocks:
            why += " Later blocks cannot help: they may not start until these have finished."
        return Finding("deadlock", "no thread can move", why, (remark, *others), threads=(int(threads[0]),))

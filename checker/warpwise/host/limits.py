"""Stops a host function that does not end, and finds the loop that is to blame.

The limits count work, so a busy machine gives the same verdict. Only the last resort is a time.
"""

import contextlib
import dis
import functools
import time
from collections import Counter
from collections.abc import Collection, Iterator
from types import CodeType, FrameType
from typing import Any

from warpwise.diagnostics.findings import Finding, Remark
from warpwise.diagnostics.wording import plural
from warpwise.host.places import site_at
from warpwise.source import watchdog
from warpwise.source.surroundings import is_students

MOST_LINES = 1_000_000  # of the answer's own Python
MOST_BYTES = 1 << 28  # that are copied
MOST_STEPS = 10_000_000  # of the simulator's, over all the launches
MOST_DEPTH = 100  # of calls of the answer's own functions
_MANY_ROUNDS = 100  # With fewer, it may be the launches that are too large, and not the loop too long.


class Stopped(BaseException):
    """Not an `Exception`, so that the answer's own `except Exception` does not swallow it."""


class Limits:
    def __init__(self, launch_steps: int, most_operations: int, files: Collection[str]) -> None:
        """`files` hold the answer, whatever their names look like."""
        self.launch_steps = launch_steps  # the step limit of each launch
        self._most_operations = most_operations  # copies and launches
        self.finding: Finding | None = None
        self.has_fault = False  # Whatever follows a fault may be its consequence, so it is not run.
        self._is_theirs = functools.cache(lambda file: file in files or is_students(file))
        self._lines = self._operations = self._bytes = 0
        self._steps = 0.0
        self._deadline = time.monotonic() + watchdog.SECONDS_IN_ALL
        self._calls: list[_Call] = []  # those of the answer's that have not returned, outermost first

    @contextlib.contextmanager
    def enforced(self) -> Iterator[None]:
        with watchdog.traced_by(self._called):
            yield

    @contextlib.contextmanager
    def launching(self) -> Iterator[None]:
        """Tracing would slow the simulator down, and the simulator's time is not the host's."""
        began = time.monotonic()
        try:
            with watchdog.traced_by(None):
                yield
        finally:
            self._deadline += time.monotonic() - began

    def spend(self, nbytes: int = 0, steps: float = 0) -> None:
        """For each copy and each launch."""
        self._operations += 1
        self._bytes += nbytes
        self._steps += steps

    def _called(self, frame: FrameType, event: str, _: Any) -> Any:
        if not self._is_theirs(frame.f_code.co_filename):
            return None
        self._calls.append(_Call(frame))
        frame.f_trace_opcodes = bool(_jumps_to_themselves(frame.f_code))
        return self._went_on

    def _went_on(self, frame: FrameType, event: str, _: Any) -> Any:
        if event == "return":
            self._calls.pop()
        elif event == "line" or (event == "opcode" and frame.f_lasti in _jumps_to_themselves(frame.f_code)):
            self._lines += 1
            self._calls[-1].reach(frame.f_lineno)
            if self.has_fault:
                raise Stopped
            if excess := self._excess():
                self.finding = self._blame(excess)
                raise Stopped
        return self._went_on

    def _excess(self) -> str | None:
        if self._lines > MOST_LINES:
            return f"{MOST_LINES:,} lines of Python"
        if self._operations > self._most_operations:
            return f"{self._most_operations:,} copies and launches"
        if self._bytes > MOST_BYTES:
            return f"{MOST_BYTES >> 20} MB of copies"
        if self._steps > MOST_STEPS:
            return f"{MOST_STEPS:,} steps of its kernels"
        if len(self._calls) > MOST_DEPTH:
            return f"{MOST_DEPTH} calls, each inside the last"
        if time.monotonic() > self._deadline:
            return f"{watchdog.SECONDS_IN_ALL:g} seconds of the host's own work"
        return None

    def _blame(self, excess: str) -> Finding:
        """Of the loops that are running, the one with most rounds, and not a short one inside it."""
        why = f"The check stops a call after {excess}."
        loops = [(count, call.file, line) for call in self._calls for line, count in call.rounds.items()]
        rounds, file, line = max(loops)
        if len(self._calls) > MOST_DEPTH:
            ((place, _),) = Counter((call.file, call.line) for call in self._calls).most_common(1)
            remark = Remark(site_at(*place), "this call leads to itself again")
            return Finding("step-limit", "a recursion on the host does not end", why, (remark,))
        loop = Remark(site_at(file, line), f"it has gone round {plural(rounds, 'time')}")
        if rounds < 2 or (rounds < _MANY_ROUNDS and self._steps > MOST_STEPS):
            here = Remark(site_at(self._calls[-1].file, self._calls[-1].line), "it was stopped here")
            summary = "the function does far more work than the puzzle needs"
            return Finding("step-limit", summary, why, (loop, here) if rounds > 1 else (here,))
        why += " Either the loop never ends, or it does work that belongs in one launch."
        return Finding("step-limit", "a loop on the host is still running", why, (loop,))


@functools.lru_cache(maxsize=256)
def _jumps_to_themselves(code: CodeType) -> frozenset[int]:
    """As in `while True: pass`, for whose rounds Python 3.11 reports no line."""
    jumps = (each for each in dis.get_instructions(code) if each.opname == "JUMP_BACKWARD")
    return frozenset(jump.offset for jump in jumps if jump.argval == jump.offset)


class _Call:
    """Where one call of a function has got to, and how often it has come back to each line."""

    def __init__(self, frame: FrameType) -> None:
        self.file, self.line = frame.f_code.co_filename, frame.f_lineno
        self.rounds: Counter[int] = Counter({self.line: 0})

    def reach(self, line: int) -> None:
        # A loop is entered from above, and goes round by jumping back to its first line.
        self.rounds[line] = self.rounds[line] + 1 if line <= self.line else 0
        self.line = line

"""Stops a statement of a student's file that does not end."""

import ast
import contextlib
import ctypes
import functools
import linecache
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from warpwise.source.surroundings import is_students

SECONDS_IN_A_LOOP: float = 3
SECONDS_IN_ALL: float = 20
clock: Callable[[], float] = time.monotonic  # Grading has one that stands still while a core is waited for.
HAS_THREADS = sys.platform != "emscripten"  # A browser's Python has no timers either.
_LOOPS = (ast.While, ast.For, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_RETRY_SECONDS = 0.05  # a bare `except` may swallow one attempt


class OutOfTime(BaseException):
    """Not an `Exception`, so that the student's own `except Exception` does not swallow it."""

    @property
    def limit(self) -> str:
        return f"a line that is still running after {SECONDS_IN_ALL:g} seconds"


class EndlessLoop(OutOfTime):
    @property
    def limit(self) -> str:
        return f"a loop that is still running after {SECONDS_IN_A_LOOP:g} seconds"


Overdue = Callable[[FrameType | None], type[OutOfTime] | None]


def time_limit() -> contextlib.AbstractContextManager[None]:
    """Raises `OutOfTime` in the student's code. The first import of a large library is left alone."""
    began = clock()

    def overdue(innermost: FrameType | None) -> type[OutOfTime] | None:
        if clock() - began < SECONDS_IN_A_LOOP:
            return None
        frames = list(_statement_frames(innermost))
        own = [frame for frame in frames if is_students(frame.f_code.co_filename)]
        is_importing = any(frame.f_code.co_name == "<module>" and frame not in own for frame in frames)
        if any(map(_is_in_a_loop, own)):
            return EndlessLoop
        if frames and not is_importing and clock() - began > SECONDS_IN_ALL:
            return OutOfTime
        return None

    if not HAS_THREADS:
        return _by_tracing(overdue)
    has_alarm = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    return _by_alarm(overdue) if has_alarm else _by_thread(overdue)


@contextlib.contextmanager
def _by_alarm(overdue: Overdue) -> Iterator[None]:
    """A signal also ends a wait, as in `time.sleep`, and long arithmetic, as in `9**9**9`."""

    def ring(_: int, frame: FrameType | None) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)  # looking may take longer than a tick
        error = overdue(frame)
        signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)
        if error:
            raise error

    handler = signal.signal(signal.SIGALRM, ring)
    timer = signal.setitimer(signal.ITIMER_REAL, SECONDS_IN_A_LOOP)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


@contextlib.contextmanager
def _by_thread(overdue: Overdue) -> Iterator[None]:
    """For Windows, and for other threads than the main one. It acts only between two steps of Python."""
    watched = threading.get_ident()
    done = threading.Event()

    def watch() -> None:
        delay = SECONDS_IN_A_LOOP
        while not done.wait(delay):
            delay = _RETRY_SECONDS
            if error := overdue(sys._current_frames()[watched]):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(watched), ctypes.py_object(error))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _by_tracing(overdue: Overdue) -> contextlib.AbstractContextManager[None]:
    """Looks at the clock before each of the student's instructions. A loop on one line may report no line."""
    due = time.monotonic() + SECONDS_IN_A_LOOP
    is_watched = functools.cache(is_students)

    def trace(frame: FrameType, event: str, _: object) -> Any:
        nonlocal due
        if not is_watched(frame.f_code.co_filename):
            return None
        frame.f_trace_opcodes = True
        if event != "call" and time.monotonic() > due:
            due = time.monotonic() + _RETRY_SECONDS
            if error := overdue(frame):
                raise error
        return trace

    return traced_by(trace)


@contextlib.contextmanager
def traced_by(function: Any) -> Iterator[None]:
    """A debugger, or a tool that measures coverage, gets its own function back afterwards."""
    other = sys.gettrace()
    sys.settrace(function)
    try:
        yield
    finally:
        sys.settrace(other)


def _statement_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """From the innermost outward. What lies beyond `running` is the checker, and whoever called it."""
    while frame and frame.f_globals.get("__name__") != f"{__package__}.running":
        if frame.f_globals.get("__name__") not in (__name__, "contextlib"):  # which may be tidying up
            yield frame
        frame = frame.f_back


def _is_in_a_loop(frame: FrameType) -> bool:
    with contextlib.suppress(SyntaxError, ValueError):  # the file has changed since it was imported
        nodes = ast.walk(ast.parse("".join(linecache.getlines(frame.f_code.co_filename))))
        loops = (node for node in nodes if isinstance(node, _LOOPS))
        return any(loop.lineno <= (frame.f_lineno or 0) <= (loop.end_lineno or 0) for loop in loops)
    return False

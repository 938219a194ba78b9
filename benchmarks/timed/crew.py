"""Making data and compiling take far longer than timing, so several processes share that work.

They go in rounds. All prepare a few launches, and then they take turns alone on the card.
"""

import multiprocessing
import os
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from numba import cuda

from benchmarks.timed import cases
from benchmarks.timed.stopwatch import Ready, Stopwatch

Result = dict[str, float] | str  # the figures, or what went wrong
_PER_ROUND = 3  # launches for each process
_BYTES_PER_PROCESS = 5 * 10**9  # on the card
_PATIENCE_SECONDS = 120


def measured(names: Sequence[str]) -> Iterator[tuple[str, Result]]:
    """Each launch's result, as soon as it is known."""
    room = cuda.current_context().get_memory_info().free // _BYTES_PER_PROCESS
    count = max(min(len(names), os.cpu_count() or 1, room), 1)
    context = multiprocessing.get_context("spawn")
    barrier, turn, results = context.Barrier(count), context.Lock(), context.Queue()
    rounds = [names[first : first + count * _PER_ROUND] for first in range(0, len(names), count * _PER_ROUND)]
    workers = [
        context.Process(target=_work, args=([each[i::count] for each in rounds], barrier, turn, results))
        for i in range(count)
    ]
    for worker in workers:
        worker.daemon = True
        worker.start()
    try:
        for _ in names:
            yield results.get(timeout=_PATIENCE_SECONDS)
    except queue.Empty:
        raise TimeoutError("a process that was timing kernels has stopped answering") from None


def _work(rounds: list[Sequence[str]], barrier: threading.Barrier, turn: Any, results: Any) -> None:
    stopwatch, known = Stopwatch(), cases()
    for names in rounds:
        ready = {name: _attempt(Ready, known[name]) for name in names}
        barrier.wait()
        with turn:
            for name in names:
                launch = ready.pop(name)
                results.put(
                    (name, launch if isinstance(launch, str) else _attempt(stopwatch.measure, launch))
                )
        barrier.wait()


def _attempt(step: Callable[[Any], Any], argument: Any) -> Any:
    """One launch that fails should not cost the others their times."""
    try:
        return step(argument)
    except Exception as error:
        return f"{type(error).__name__}: {error}"

# mypy: allow-untyped-defs, allow-untyped-decorators
"""Times launches with CUDA events, leaving out the host's share."""

import itertools
import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numba import cuda

from warpwise.staging.forms import Operation
from warpwise.staging.instruction import ANY_CARD, Instruction, Result

ROUNDS, LAUNCHES = 5, 10
_REST_SECONDS = 0.1  # Between bursts. Under a steady load a card lowers its clock to stay within its power.
_HOLD_MICROSECONDS = 8000  # long enough for the host to queue a whole burst


@Operation
def _nanoseconds() -> Any:
    """The card's clock. The simulator has no time, and never runs this."""
    read = Instruction("globaltimer", "mov.u64 <now>, %globaltimer;", ANY_CARD, lambda threads: None)
    return read.issue(now=Result(np.int64))[0]


@cuda.jit
def _hold(microseconds):
    # `cuda.nanosleep` would need compute capability 7.0.
    end = _nanoseconds() + 1000 * microseconds
    while _nanoseconds() < end:
        pass


def median_seconds(launches: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """Each is warmed up. They then take turns, so that a drift in the card's speed falls on all alike."""
    for launch in launches.values():
        launch()
        launch()
    rounds: dict[str, list[float]] = {name: [] for name in launches}
    for _ in range(ROUNDS):
        for name, launch in launches.items():
            rounds[name].append(_burst(launch))
    return {name: statistics.median(times) for name, times in rounds.items()}


def _burst(launch: Callable[[], object]) -> float:
    """The launches queue up behind a kernel that waits, and then run back to back."""
    restore = getattr(launch, "restore", None)  # what has to be done before each, and is not timed
    if restore:
        pairs = [(cuda.event(), cuda.event()) for _ in range(LAUNCHES)]
    else:  # One event then ends a launch and starts the next.
        pairs = list(itertools.pairwise(cuda.event() for _ in range(LAUNCHES + 1)))
    cuda.synchronize()
    time.sleep(_REST_SECONDS)
    _hold[1, 1](_HOLD_MICROSECONDS)
    pairs[0][0].record()
    for start, stop in pairs:
        if restore:
            restore()
            start.record()
        launch()
        stop.record()
    stop.synchronize()
    milliseconds = (cuda.event_elapsed_time(*pair) for pair in pairs)
    return statistics.median(milliseconds) / 1000

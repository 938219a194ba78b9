"""Calls of a host function on the card, in whichever process runs them."""

import copy
import pickle
import statistics
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from warpwise.gpu.machine import NoGpu
from warpwise.source.host_function import HostFunction

_TIMED_CALLS = 3


def sendable(function: HostFunction) -> bytes:
    """With its kernels and helpers. The worker process cannot import them, so they travel by value."""
    from numba import cloudpickle

    try:
        # Outside its surroundings, the answer's own modules cannot be imported here either.
        with function.with_its_names() as python:
            return cloudpickle.dumps(python, pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        raise NoGpu(
            f"the function uses a value that cannot be sent to the card's process ({error})"
        ) from None


@dataclass(frozen=True)
class CallJob:
    kernel: HostFunction  # who is to blame for a fault
    pickled: bytes
    calls: Sequence[Sequence[Any]]  # the arguments of each
    untimed: int  # how many of them, from the first

    @classmethod
    def of(cls, function: HostFunction, calls: Sequence[Sequence[Any]], untimed: int) -> "CallJob":
        return cls(function, sendable(function), calls, untimed)

    @property
    def arguments(self) -> list[Any]:
        return [argument for call in self.calls for argument in call]

    def perform(self, compiled: Callable[[], None] = lambda: None) -> list[tuple[Any, float | None]]:
        """What each call returns, and its seconds."""
        from numba import cuda

        compiled()  # Its kernels are compiled as it goes, so the time limit has to cover that too.
        outcomes: list[tuple[Any, float | None]] = []
        with warnings.catch_warnings(action="ignore"):  # numba warns of every small grid
            function = pickle.loads(self.pickled)
            for number, arguments in enumerate(self.calls):
                result = copy.deepcopy(function(*arguments))  # The next call may reuse its buffer.
                cuda.synchronize()
                outcomes.append((result, _seconds(function, arguments) if number >= self.untimed else None))
        return outcomes


def _seconds(function: Callable[..., Any], arguments: Sequence[Any]) -> float:
    times = []
    for _ in range(_TIMED_CALLS):
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return statistics.median(times)

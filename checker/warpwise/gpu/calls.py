# mypy: allow-subclassing-any
"""Calls of a host function on the card, in whichever process runs them."""

import copy
import functools
import io
import itertools
import pickle
import statistics
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpwise.gpu.machine import NoGpu
from warpwise.source.host_function import HostFunction
from warpwise.source.jitted import is_cached
from warpwise.source.surroundings import is_students

_TIMED_CALLS = 3


def sendable(function: HostFunction) -> bytes:
    """With its kernels and helpers. The worker process cannot import them, so they travel by value."""
    from numba import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            """A function under `functools.cache`, such as one that makes kernels, would go by its name."""
            if is_cached(value) and is_students(value.__wrapped__.__code__.co_filename):
                return functools.cache, (value.__wrapped__,)
            return super().reducer_override(value)

    pickled = io.BytesIO()
    try:
        # Outside its surroundings, the answer's own modules cannot be imported here either.
        with function.with_its_names() as python:
            Pickler(pickled, pickle.HIGHEST_PROTOCOL).dump(python)
    except Exception as error:
        raise NoGpu(
            f"the function uses a value that cannot be sent to the card's process ({error})"
        ) from None
    return pickled.getvalue()


def on_the_card(outputs: Sequence[np.ndarray], inputs: Sequence[Any]) -> list[Any]:
    """The arguments of a function that takes device arrays. The outputs start with all bits set: NaN."""
    from numba import cuda

    blank = [np.full(each.nbytes, 0xFF, np.uint8).view(each.dtype).reshape(each.shape) for each in outputs]
    return [cuda.to_device(each) if isinstance(each, np.ndarray) else each for each in (*blank, *inputs)]


@dataclass(frozen=True)
class CallJob:
    kernel: HostFunction  # who is to blame for a fault
    pickled: bytes
    calls: Sequence[Sequence[Any]]  # the arguments of each
    untimed: int  # how many of them, from the first
    outputs: Sequence[Sequence[np.ndarray] | None] = ()  # of each, for a function on device arrays

    @classmethod
    def of(
        cls,
        function: HostFunction,
        calls: Sequence[Sequence[Any]],
        untimed: int,
        outputs: Sequence[Sequence[np.ndarray] | None] = (),
    ) -> "CallJob":
        return cls(function, sendable(function), calls, untimed, outputs)

    @property
    def arguments(self) -> list[Any]:
        return [argument for call in self.calls for argument in call]

    def perform(self, compiled: Callable[[], None] = lambda: None) -> list[tuple[Any, float | None]]:
        """What each call returns or leaves in its outputs, and its seconds."""
        from numba import cuda

        compiled()  # Its kernels are compiled as it goes, so the time limit has to cover that too.
        outcomes: list[tuple[Any, float | None]] = []
        with warnings.catch_warnings(action="ignore"):  # numba warns of every small grid
            function = pickle.loads(self.pickled)
            for number, (inputs, outputs) in enumerate(itertools.zip_longest(self.calls, self.outputs)):
                arguments = inputs if outputs is None else on_the_card(outputs, inputs)
                result = function(*arguments)
                if outputs is None:
                    result = copy.deepcopy(result)  # The next call may reuse its buffer.
                cuda.synchronize()
                if outputs is not None:
                    results = tuple(each.copy_to_host() for each in arguments[: len(outputs)])
                    result = results if len(results) > 1 else results[0]
                outcomes.append((result, _seconds(function, arguments) if number >= self.untimed else None))
        return outcomes


def _seconds(function: Callable[..., Any], arguments: Sequence[Any]) -> float:
    from numba import cuda

    times = []
    for _ in range(_TIMED_CALLS):
        start = time.perf_counter()
        function(*arguments)
        cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times)

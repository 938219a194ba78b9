"""One case put to a host function: its call on the simulated card, and what it should return."""

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from warpwise.diagnostics.findings import Finding
from warpwise.hardware import H100_MULTIPROCESSORS
from warpwise.puzzle.attempt import Attempt
from warpwise.puzzle.case import Call, Case
from warpwise.puzzle.definition import Puzzle
from warpwise.source.function import Function
from warpwise.source.host_function import HostFunction

if TYPE_CHECKING:  # A check of a kernel should not wait for `host` to be imported.
    from warpwise.host.calls import Called
    from warpwise.host.device_arguments import Afterwards
    from warpwise.host.journal import Copy, Disguise, Journal

_SAMPLE = 64


class HostTrial(Attempt):
    kernel: HostFunction
    called: "Called"  # set by `simulate`
    inputs: dict[str, Any]  # as the function has left them

    def __init__(self, puzzle: Puzzle, case: Case, function: Function) -> None:
        outputs = puzzle.outputs if puzzle.on_device else ()
        super().__init__(puzzle, case, function, [*outputs, *case.inputs])

    def simulate(self, step_limit: int | None = None) -> list[Finding]:
        self.inputs = self.case.copied_inputs()
        self.called = self.call(self.inputs, step_limit)
        for position, array in self.called.on_device.items():
            if self.names[position] in self.inputs:
                self.inputs[self.names[position]] = array.values
        return self.called.findings

    def call(
        self, inputs: Mapping[str, Any], step_limit: int | None = None, disguise: "Disguise | None" = None
    ) -> "Called":
        from warpwise.host.calls import call

        limits = step_limit or self.step_limit, self.puzzle.most_operations
        return call(
            self.kernel, list(inputs.values()), *limits, disguise, self.multiprocessors, self.outputs()
        )

    def outputs(self) -> list[np.ndarray] | None:
        """With the shapes and dtypes of those that the function is given, if it is given any."""
        if not self.puzzle.on_device:
            return None
        return [np.empty(array.shape, self.dtype_of(name)) for name, array in self.expected.items()]

    @property
    def multiprocessors(self) -> int:
        assert isinstance(self.case, Call)
        return self.case.multiprocessors or H100_MULTIPROCESSORS

    def left_on_device(self, name: str) -> "Afterwards":
        return self.called.on_device[self.names.index(name)]

    @property
    def notes(self) -> list[Finding]:
        return self.called.notes

    @property
    def printed(self) -> list[str]:
        return self.called.printed

    @property
    def journal(self) -> "Journal":
        return self.called.journal

    def dtype_of(self, name: str) -> np.dtype:
        return self.puzzle.output_dtype(self.case, self.expected[name].dtype)

    def by_name(self, result: Any) -> dict[str, np.ndarray]:
        """For what a call has returned, once that is known to have the right form."""
        parts = result if len(self.expected) > 1 else [result]
        return {
            name: np.asarray(part, self.dtype_of(name))
            for name, part in zip(self.expected, parts, strict=True)
        }

    @property
    def results(self) -> dict[str, np.ndarray]:
        if self.puzzle.on_device:
            return {name: self.left_on_device(name).values for name in self.expected}
        return self.by_name(self.called.result)

    def input_in(self, copy: "Copy") -> str | None:
        """Which input a copy to the device carries, whole, in part or padded. Zeros are in none."""
        words = words_of(copy.data)
        words = words[words != 0]
        sample = words[:: max(len(words) // _SAMPLE, 1)]
        exact = (
            name
            for name, array in self.case.arrays.items()
            if np.array_equal(words_of(array), words_of(copy.data))
        )
        mostly = (
            name
            for name, known in self._distinct_words.items()
            if len(sample) and among(sample, known).mean() > 0.5
        )
        return next(exact, None) or next(mostly, None)

    @functools.cached_property
    def _distinct_words(self) -> dict[str, np.ndarray]:
        return {name: np.unique(words_of(array)) for name, array in self.case.arrays.items()}


def words_of(array: np.ndarray) -> np.ndarray:
    """Its bits, 32 at a time. Values are compared by these, since a copy knows nothing of their type."""
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return data[: len(data) // 4 * 4].view(np.uint32)


def among(words: np.ndarray, rising: np.ndarray) -> np.ndarray:
    """As `np.isin`, without sorting again."""
    order = words.argsort()  # Searching in order keeps to the cache, and is several times as fast.
    found = np.empty(len(words), bool)
    found[order] = np.searchsorted(rising, words[order], "right") > np.searchsorted(rising, words[order])
    return found

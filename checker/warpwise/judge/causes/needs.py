"""Sets the input cells that a wrong result was made from against those that the task needs for it.

The task's needs are found by changing inputs and watching the reference. Data flow alone would miss a cell
that only decides a branch, so each difference is confirmed by running the kernel on the changed inputs too.
"""

import copy
import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpwise.puzzle.case import EXACT, Case
from warpwise.puzzle.mistakes import PuzzleError
from warpwise.puzzle.reference import run_reference
from warpwise.puzzle.trial import Trial

_MOST_TRIES = 400  # of the reference
_MOST_ELEMENTS = 10_000_000  # of inputs, over all the tries
_MOST_SECONDS = 2.0  # an author's own reference may be a slow loop
_MOST_MISSING = 8  # in one array
_MOST_TESTED = 16  # of the cells that were used, in one array

Cells = dict[str, np.ndarray]  # for some inputs, the numbers of some of their cells
Change = tuple[str, np.ndarray, Any]  # an input, some of its cells, and the value that they get


@dataclass(frozen=True)
class Needs:
    used: Cells
    missing: Cells  # the first few that the task needs, and that the result does not depend on
    extra: Cells  # some that it was made from, and that the task has no use for


def needs_of(trial: Trial, name: str, index: tuple[int, ...], used: Cells, is_exact: bool) -> Needs:
    """Unless `used` is exact, it holds more cells than count, and so is no guide to which are extra."""
    probe = _Probe(trial, name, index)
    missing: list[Change] = []
    extra: list[Change] = []
    for source, array in trial.case.arrays.items():
        if array.dtype.kind not in "fiu" or not array.size:
            continue
        taken = used.get(source, np.empty(0, int))
        found = probe.that_matter(source, np.setdiff1d(np.arange(array.size), taken))
        missing += itertools.islice(found, _MOST_MISSING)
        if is_exact:
            tested = taken[:: len(taken) // _MOST_TESTED + 1, None]
            extra += [probe.changes(source, cell)[0] for cell in tested if probe.is_idle(source, cell)]
    if missing and probe.kernel_reacts(missing) is not False:
        missing = []
    if extra and not probe.kernel_reacts(extra[:1]):
        extra = []
    return Needs(used, _cells_of(missing), _cells_of(extra))


def _cells_of(changes: list[Change]) -> Cells:
    sources = dict.fromkeys(source for source, _, _ in changes)
    return {name: np.concatenate([cells for each, cells, _ in changes if each == name]) for name in sources}


class _Probe:
    """Watches one cell of one result while the inputs are changed."""

    def __init__(self, trial: Trial, name: str, index: tuple[int, ...]) -> None:
        self.trial, self.name, self.index = trial, name, index
        self.expected = np.ma.getdata(trial.expected[name])[index]
        elements = sum(array.size for array in trial.case.arrays.values())
        self.tries_left = min(_MOST_TRIES, _MOST_ELEMENTS // max(elements, 1))
        self.deadline = time.process_time() + _MOST_SECONDS

    def changes(self, source: str, cells: np.ndarray) -> list[Change]:
        """To a high value and a low one. Integers may be indices, so they stay in the array's range."""
        array = self.trial.case.inputs[source]
        high, low = array.max(), array.min()
        if array.dtype.kind == "f":
            high, low = high + 1, low - 1
        return [(source, cells, high), (source, cells, low)]

    def that_matter(self, source: str, cells: np.ndarray) -> Iterator[Change]:
        """A change to each cell that alters the right result. Halving the cells skips those that do not."""
        if not len(cells):
            return
        for change in self.changes(source, cells):
            result = self._reference(change)
            if result is not None and not self.trial.tolerance.allows(result, self.expected):
                if len(cells) == 1:
                    yield change
                else:
                    for half in np.array_split(cells, 2):
                        yield from self.that_matter(source, half)
                return

    def is_idle(self, source: str, cells: np.ndarray) -> bool:
        results = map(self._reference, self.changes(source, cells))
        return all(result is not None and EXACT.allows(result, self.expected) for result in results)

    def kernel_reacts(self, changes: list[Change]) -> bool | None:
        """None if the changed case cannot be run."""
        try:
            other = Trial(self.trial.puzzle, self._changed(changes), self.trial.kernel)
        except PuzzleError:
            return None
        if other.simulate() or other.results[self.name].shape != self.trial.results[self.name].shape:
            return None
        return not EXACT.allows(
            other.results[self.name][self.index], self.trial.results[self.name][self.index]
        )

    def _reference(self, change: Change) -> Any:
        """None once the tries are used up, or if the reference has no answer for such inputs."""
        self.tries_left -= 1
        if self.tries_left < 0 or time.process_time() > self.deadline:
            return None
        try:
            with np.errstate(all="ignore"):
                results, _ = run_reference(self.trial.puzzle, self._changed([change]))
        except PuzzleError:
            return None
        result = results[self.name]
        is_comparable = result.shape == self.trial.expected[self.name].shape
        return result[self.index] if is_comparable and result[self.index] is not np.ma.masked else None

    def _changed(self, changes: list[Change]) -> Case:
        case = copy.copy(self.trial.case)
        case.inputs = case.copied_inputs()
        for source, cells, value in changes:
            case.inputs[source].flat[cells] = value
        return case

"""What a case expects of an answer, whether that is a kernel or a host function."""

from abc import ABC, abstractmethod

import numpy as np

from warpwise.diagnostics.findings import Finding, Remark
from warpwise.puzzle.case import EXACT, Case, Tolerance
from warpwise.puzzle.definition import Puzzle
from warpwise.puzzle.mistakes import blamed_on
from warpwise.puzzle.reference import run_reference
from warpwise.sim.run import STEP_LIMIT
from warpwise.source.function import Function

COURSE_STEP_LIMIT = 600_000


class Attempt(ABC):
    """Arguments go by the names that the puzzle gives them, whatever the answer calls its parameters."""

    def __init__(self, puzzle: Puzzle, case: Case, kernel: Function, names: list[str]) -> None:
        self.puzzle = puzzle
        self.case = case
        self.kernel = kernel.specialise(case.constants)
        self.names = names  # the arguments, in the order they are passed
        self.expected, self.reference_seconds = run_reference(puzzle, case)
        with blamed_on("`tolerance`", puzzle.place):
            self.tolerance = puzzle.tolerance(case)
        if not isinstance(self.tolerance, Tolerance):
            raise puzzle.mistake(
                f"the puzzle's `tolerance` must return a `Tolerance`, not {self.tolerance!r}"
            )

    @abstractmethod
    def simulate(self, step_limit: int | None = None) -> list[Finding]:
        """Returns the faults."""

    @property
    @abstractmethod
    def notes(self) -> list[Finding]: ...

    @property
    @abstractmethod
    def printed(self) -> list[str]: ...

    @property
    def at_kernel(self) -> Remark:
        """Where to point when no one line is to blame."""
        return Remark(self.kernel.site())

    @property
    def step_limit(self) -> int:
        """A course's cases are small, so a kernel that takes long over one can be stopped sooner."""
        return COURSE_STEP_LIMIT if self.puzzle.in_course else STEP_LIMIT

    def wrong_cells(self, name: str, actual: np.ndarray) -> np.ndarray:
        if name not in self.expected:
            return ~EXACT.allows(actual, self.case.inputs[name])
        expected, ignored = np.ma.getdata(self.expected[name]), np.ma.getmaskarray(self.expected[name])
        if ignored.all():  # it may then hold records, which cannot be compared
            return np.zeros(actual.shape, bool)
        if self.tolerance == EXACT and actual.dtype.kind == "f" and expected.dtype.kind != "c":
            with np.errstate(all="ignore"):  # no kernel can do better than the nearest value that fits
                expected = expected.astype(actual.dtype, copy=False)
        return ~(self._tolerance_for(name).allows(actual, expected) | ignored)

    def _tolerance_for(self, name: str) -> Tolerance:
        """Beside results that are floats, whole numbers are indices or counts, and have to be exact."""
        floats = [each for each, array in self.expected.items() if array.dtype.kind in "fc"]
        return self.tolerance if self.puzzle.in_course or name in floats or not floats else EXACT

    def parameter(self, name: str) -> str:
        """What the kernel calls an argument. One that it takes as `*args` has no name of its own."""
        return dict(zip(self.names, self.kernel.parameters, strict=False)).get(name, name)

"""What a puzzle's files declare: the `Puzzle` of a `harness.py`, and the `Benchmark`s of a `bench.py`."""

import itertools
import runpy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from numbers import Number
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from numpy.random import Generator

from warpwise.diagnostics.findings import Fault, Kind
from warpwise.puzzle.case import EXACT, Call, Case, Tolerance
from warpwise.puzzle.mistakes import Place, PuzzleError, blamed_on, calling_line
from warpwise.source.function import Function, capture
from warpwise.source.history import History
from warpwise.source.host_function import capture_host

View = Literal[
    "flow", "lanes", "sectors", "banks", "reuse", "turn", "owners", "fragments", "tiles", "timeline"
]
Cases = Callable[[Generator], Iterable[Case]] | Sequence[Case]
_REQUIRED: Any = None  # these fields follow `task`, which has a default, so they must have one too


@dataclass(frozen=True)
class Requirement:
    """A sentence of the task that the check enforces. The classes in `rules` add how it is measured."""

    text: str


@dataclass(frozen=True)
class Puzzle:
    """Anyone can test a kernel against one. Only `reference` and `cases` are required."""

    task: str = ""
    reference: Callable[..., Any] = _REQUIRED
    """From the inputs to the outputs, then the arrays changed in place. Masked elements may be anything."""
    cases: Cases = _REQUIRED  # smallest first; the first is the one that is drawn
    hints: Sequence[str] = ()
    rules: Sequence[Requirement] = ()
    outputs: Sequence[str] = ("out",)
    zeroed: Sequence[str] = ()  # the outputs that start at zero, and not as poison
    in_place: Sequence[str] = ()
    output_type: Any = None  # the outputs' dtype, or a function from a case to it
    tolerance: Callable[[Case], Tolerance] = EXACT
    gpu_cases: Cases = lambda rng: ()  # too large to simulate; they are timed beside the reference
    view: View = "flow"
    starter_finding: Kind | None = None  # for a repair puzzle, the fault that its `starter.py` must have
    host_function: bool = field(default=False, kw_only=True)
    """The answer takes the inputs of a `Call`, launches what it likes, and returns the `outputs`."""
    on_device: bool = field(default=False, kw_only=True)
    """That function takes the `outputs` and then the inputs, as device arrays, and returns nothing."""
    drawn_case: int = field(default=1, kw_only=True)  # for a host function: one that needs all its launches
    most_operations: int = field(default=1500, kw_only=True)  # copies and launches, before a call is stopped
    in_course: bool = field(default=False, kw_only=True)
    """Set by the catalog. Outputs then have 32 bits, and a student's parameters may have any names."""
    place: Place | None = field(default_factory=calling_line, kw_only=True, repr=False, compare=False)
    """Where it is declared. A mistake that has no line of its own names this one."""

    def __post_init__(self) -> None:
        for names, types, wanted in _FIELD_TYPES:
            for name in names:
                if not isinstance(value := getattr(self, name), types):
                    raise self.mistake(f"a puzzle's `{name}` must be {wanted}, not {value!r:.60}")
        if not all(isinstance(rule, Requirement) for rule in self.rules):
            raise self.mistake("each of a puzzle's `rules` must be made by a call, as `no_spills()` is")
        if not (self.outputs or self.in_place):
            raise self.mistake("the puzzle has nothing to compare: it needs `outputs` or `in_place`")
        if self.on_device and not self.host_function:
            raise self.mistake("`on_device` is for a puzzle with `host_function=True`")
        if strays := set(self.zeroed) - set(self.outputs):
            raise self.mistake(f"`zeroed` names `{strays.pop()}`, which is not among the puzzle's `outputs`")
        if self.view not in get_args(View):
            raise self.mistake(f"there is no view {self.view!r}: the views are {', '.join(get_args(View))}")

    @property
    def takes_outputs(self) -> bool:
        """Whether the check makes the outputs and passes them first, or else the answer returns them."""
        return self.on_device or not self.host_function

    def mistake(self, problem: str, place: Place | None = None) -> PuzzleError:
        return PuzzleError(problem, place or self.place)

    def capture(self, answer: Any, history: History | None = None) -> Function:
        """Raises `SourceError` if it is not the kind of answer that the puzzle asks for."""
        return (capture_host if self.host_function else capture)(answer, history)

    def first_case(self) -> Case:
        """Its values are always the same, so that the goal, a message and a picture can be compared."""
        for case in self.make_cases(self.cases, np.random.default_rng(1)):
            return case
        raise self.mistake("the puzzle has no cases")

    def make_cases(self, cases: Cases, rng: Generator) -> Iterator[Case]:
        """Each of its `cases`, or of its `gpu_cases`."""
        with blamed_on("function of cases", self.place):
            for case in cases(rng) if callable(cases) else cases:
                if mistake := next(self._mistakes_in(case), None):
                    place = case.declared_at if isinstance(case, Case) else None
                    raise self.mistake(f"a case of the puzzle is wrong: {mistake}", place)
                yield case

    def output_dtype(self, case: Case, expected: np.dtype) -> np.dtype:
        """For an output that the reference gives in the dtype `expected`."""
        if self.output_type is None and self.in_course:
            return np.dtype(np.float32 if expected.kind == "f" else np.int32)
        if self.output_type is None:
            return expected
        with blamed_on("`output_type`", self.place):
            is_function = callable(self.output_type) and not isinstance(self.output_type, type)
            return np.dtype(self.output_type(case) if is_function else self.output_type)

    def _mistakes_in(self, case: object) -> Iterator[str]:
        if not isinstance(case, Case):
            yield f"it must be a `Case`, not a {type(case).__name__}"
            return
        if isinstance(case, Call) != self.host_function:
            yield "a puzzle with `host_function=True` has a `Call` for each case, and any other has a `Case`"
        for name, value in case.inputs.items():
            if name in self.outputs and self.takes_outputs:
                yield f"`{name}` is an output, which the check makes. Leave it out, or name it in `in_place`"
            if not isinstance(value, np.ndarray | np.generic | Number | Enum | tuple | None):
                yield f"`{name}` must be a NumPy array or a number, not a {type(value).__name__}"
            if name in case.arrays and (value.dtype.kind in "OSU" or not value.dtype.isnative):
                yield f"`{name}` must be an array of numbers in this machine's byte order, not {value.dtype}"
        for name in {*self.in_place, *case.formats} - set(case.arrays):
            yield f"it has no array `{name}`"
        for name, other in itertools.product(self.in_place, case.arrays):
            if name != other and np.shares_memory(case.inputs[name], case.inputs[other]):
                yield f"`{name}` overlaps `{other}`, but a check copies each input apart. `simulate` does not"
        try:
            case.geometry.require_simulable()
        except Fault as fault:
            yield fault.finding.message


_FIELD_TYPES: list[tuple[list[str], Any, str]] = [
    (["task"], str, "text (give `reference=` and `cases=` by name)"),
    (["reference"], Callable, "a function from the inputs to the right results"),
    (["cases", "gpu_cases"], Callable | Sequence, "a list of `Case`s, or a function from an rng to them"),
    (["tolerance"], Callable, "a `Tolerance`, or a function from a case to one"),
    (["hints", "rules", "outputs", "zeroed", "in_place"], list | tuple | set, "a list"),
]


SAMPLED = 61  # a costly reference gives one row in so many; a prime meets every place in a tile


@dataclass(frozen=True)
class Benchmark:
    work: str  # what the table calls it
    case: Callable[[Generator], Case]
    shape: tuple[int, ...] | list[tuple[int, ...]]  # of the output, or a list with that of each
    reference: Callable[[Case, slice], Any]
    """Those rows of the output, in higher precision. Of several outputs, each may have those rows or all."""
    libraries: Mapping[str, Callable[..., object]]
    """Each takes the module `torch`, then the outputs and the inputs as tensors. The first is the rival."""
    nbytes: int  # the least that has to move to and from global memory
    flops: int
    tensor_cores: bool = False
    tolerance: Callable[[Case], Tolerance] = EXACT
    every: int = 1  # one row in so many is compared with the reference
    beyond_the_task: bool = False  # It is larger than the task's range, so a right answer may not manage it.


def harness_of(bench_file: str) -> dict[str, Any]:
    """The names of the `harness.py` beside a `bench.py`."""
    return runpy.run_path(str(Path(bench_file).with_name("harness.py")))

"""A *comparison* does one job in a slow way and a fast way. Each file of `book/text/speed` declares one."""

import ast
import functools
import hashlib
import inspect
import math
import mmap
import runpy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import numpy as np

from warpwise.course import stubs
from warpwise.course.catalog import Entry, course_root, find
from warpwise.diagnostics.errors import BadOption
from warpwise.gpu.job import Job
from warpwise.ptx import TensorMap
from warpwise.puzzle.case import EXACT, Tolerance
from warpwise.sim.geometry import Geometry
from warpwise.source.function import Function, capture, is_filler

Arrays = Mapping[str, Any]  # by name. A few are plain numbers.
Values = Callable[..., np.ndarray]  # from a shape and a dtype to an input
_Traffic = Literal["global bytes", "L2 bytes", "DRAM bytes", "sectors", "conflicts"]
Count = Literal["SMs", "threads", "occupancy", "instructions"] | _Traffic


@dataclass(frozen=True)
class Call:
    """One launch. The fields from `grid` on are those of a `Case`."""

    kernel: Any  # or the number of a puzzle, for its solution
    arguments: str  # their names, as in "out a b"
    grid: Any
    block: Any
    constants: Mapping[str, Any] = field(default_factory=dict)
    shared_bytes: int = 0
    maps: Mapping[str, tuple[tuple[int, int], int]] = field(default_factory=dict)

    @property
    def is_a_solution(self) -> bool:
        return isinstance(self.kernel, int)

    @functools.cached_property
    def function(self) -> Function:
        function = stubs.solution(find(self.kernel)) if self.is_a_solution else capture(self.kernel)
        return function.specialise(self.constants)

    def job(self, arrays: Arrays) -> Job:
        arguments = [
            TensorMap(arrays[name], *self.maps[name]) if name in self.maps else arrays[name]
            for name in self.arguments.split()
        ]
        geometry = Geometry.of(self.grid or 1, self.block)
        return Job(self.function, geometry, arguments, self.shared_bytes, fill_card=self.grid is None)

    def digest(self, arrays: Arrays) -> str:
        """It changes with the code or the launch, but not with comments, the machine or Python's version."""
        given = [arrays[name] for name in self.arguments.split()]
        shapes = [(each.shape, each.dtype.name) if isinstance(each, np.ndarray) else each for each in given]
        launch = self.grid, self.block, self.shared_bytes, dict(self.maps), shapes
        return _hashed([*map(_code_of, self.function.family()), launch])


class Way:
    """One launch, or several in a row. If it is `secret`, its source would give an answer away."""

    def __init__(self, label: str, *calls: Call, secret: bool = False) -> None:
        self.label, self.calls = label, calls
        self.secret = secret or any(call.is_a_solution for call in calls)

    def digest(self, arrays: Arrays) -> str:
        return _hashed([call.digest(arrays) for call in self.calls])


@dataclass(frozen=True, kw_only=True)
class Comparison:
    chapter: int  # which decides the words that the picture may use
    puzzle: int | None  # A student's answer is launched as this puzzle's solution is in the last way.
    work: str  # the job and its size, as a title
    introduction: str
    listed: Sequence[Any] = ()  # the kernels whose source the lesson prints
    ways: Sequence[Way]
    counts: Sequence[Count] = ()  # one or two that explain the difference
    conclusion: str
    blind_spot: str = ""  # why the estimates miss the card's order, if they do
    inputs: Callable[[Values], Arrays]
    outputs: Mapping[str, tuple[Any, Any]]  # the shape and dtype of each array that a kernel writes
    zeroed: bool = False  # whether they start at zero
    reference: Callable[[Arrays, slice], Any]  # those rows of `out`, or of several outputs by name
    every: int = 1  # one row in so many is compared with the reference
    tolerance: Tolerance = EXACT
    nbytes: int  # the least that has to move to and from global memory
    flops: int
    tensor_cores: bool = False

    @property
    def entry(self) -> Entry | None:
        return find(self.puzzle) if self.puzzle else None

    def blank_arrays(self) -> Arrays:
        """For a profile, which touches little of them."""
        return {**self.inputs(_zeros), **{name: _zeros(*each) for name, each in self.outputs.items()}}

    def random_inputs(self, rng: np.random.Generator) -> Arrays:
        """Quarters from -2 to 2, whose sums and products are exact in any order."""

        def values(shape: Any, dtype: Any) -> np.ndarray:
            return (rng.integers(-8, 9, shape, np.int8) * np.float32(0.25)).astype(dtype, copy=False)

        return self.inputs(values)

    def fresh_outputs(self) -> dict[str, np.ndarray]:
        """For a run that is checked. A cell that is never written stays NaN."""
        start = 0 if self.zeroed else np.nan
        return {name: np.full(shape, start, dtype) for name, (shape, dtype) in self.outputs.items()}

    def expected(self, inputs: Arrays) -> dict[str, np.ndarray]:
        """The rows that are compared, of each output that is a result."""
        results = self.reference(inputs, slice(None, None, self.every))
        return results if isinstance(results, dict) else {"out": results}

    def lesson_text(self, name: str, in_place_of_the_cell: str | None = None) -> str:
        parts = [inspect.cleandoc(self.introduction)]
        if self.listed:
            sources = ("\n".join(map(str.rstrip, capture(kernel).lines)) for kernel in self.listed)
            parts.append("```py\n" + "\n\n\n".join(sources) + "\n```")
        call = f'compare_speed("{name}")'
        if self.entry:
            call += f'  # to add your answer: compare_speed("{name}", {self.entry.kernel_name})'
        cell = f"```python\nfrom warpwise.lessons import compare_speed\n\n{call}\n```"
        parts.append(cell if in_place_of_the_cell is None else in_place_of_the_cell)
        return "\n\n".join([*parts, inspect.cleandoc(self.conclusion)])


def comparison_names(root: Path | None = None) -> list[str]:
    return sorted(path.stem for path in _folder(root).glob("*.py"))


def find_comparison(name: object, small: bool = False, root: Path | None = None) -> Comparison:
    """At full size, or so `small` that the simulator can run all of it."""
    known = comparison_names(root)
    if not isinstance(name, str) or name not in known:
        names = ", ".join(known) or "none"
        raise BadOption(f"there is no comparison {repr(name)[:60]}. There are: {names}")
    return _declared(_folder(root) / f"{name}.py", small)


def _folder(root: Path | None) -> Path:
    return (root or course_root()) / "book" / "text" / "speed"


@functools.cache
def _declared(path: Path, small: bool) -> Comparison:
    return runpy.run_path(str(path))["declare"](small)


def _zeros(shape: Any, dtype: Any) -> np.ndarray:
    """They take no room until they are written. So do NumPy's, but then 2 MB for each scattered write."""
    nbytes = math.prod(np.atleast_1d(shape).tolist()) * np.dtype(dtype).itemsize
    try:
        memory = mmap.mmap(-1, nbytes, access=mmap.ACCESS_COPY)
    except OSError:  # In a browser, they take their room at once.
        raise MemoryError(f"there is no room for an array of {nbytes:,} bytes") from None
    return np.frombuffer(memory, dtype).reshape(shape)


def _code_of(function: Function) -> list[object]:
    """`fingerprint` would not do, since it has paths, addresses and the fields of this Python's `ast`."""
    tree = function.tree
    code = [ast.unparse(node) for node in (*tree.decorator_list, tree.args, *tree.body) if not _is_idle(node)]
    values = {
        name: str(value)
        for name, value in sorted(function.bindings.items())
        if not (isinstance(value, Function | ModuleType) or hasattr(value, "__name__"))
    }
    return [code, values]


def _is_idle(node: ast.AST) -> bool:
    return isinstance(node, ast.stmt) and is_filler(node)


def _hashed(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]

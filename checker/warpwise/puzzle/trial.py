"""One case put to one kernel: the arguments that it gets, its run, and the results that it should leave."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from warpwise.analysis.accesses import cells_of
from warpwise.diagnostics.findings import Cell, Fault, Finding
from warpwise.gpu.job import host_arrays
from warpwise.puzzle.attempt import Attempt
from warpwise.puzzle.case import Case
from warpwise.puzzle.definition import Puzzle
from warpwise.puzzle.mistakes import PuzzleError
from warpwise.sim.allocation import Allocation, Space
from warpwise.sim.checks import bounds
from warpwise.sim.core.convergence import Split
from warpwise.sim.ir import AccessKind
from warpwise.sim.run import Run, execute, failure_with_lanes_apart
from warpwise.sim.trace import AccessEvent, IssueEvent
from warpwise.source.function import Function

TRACE_ROOM = 8_000_000
INTEGER_POISON = -0x21524111  # 0xDEADBEEF as an int32
_POISONS = {"f": (np.nan, 0), "c": (np.nan, 0), "b": (True, False)}
"""By a dtype's kind, but for integers: a value that stands out as never written, and one far from it."""


class Trial(Attempt):
    run: Run  # set by `simulate`

    def __init__(self, puzzle: Puzzle, case: Case, kernel: Function) -> None:
        names = [*puzzle.outputs, *case.inputs]
        super().__init__(puzzle, case, kernel, names if puzzle.in_course else _in_order_of(kernel, names))

    @property
    def notes(self) -> list[Finding]:
        return self.run.notes

    @property
    def printed(self) -> list[str]:
        return self.run.printed

    def fresh_arguments(self) -> list[Any]:
        arguments = {name: self._fresh_output(name) for name in self.puzzle.outputs}
        arguments |= self.case.copied_inputs()
        return self.case.as_passed({name: arguments[name] for name in self.names})

    def _fresh_output(self, name: str) -> np.ndarray:
        expected = self.expected[name]
        dtype = self.puzzle.output_dtype(self.case, expected.dtype)
        if name in self.puzzle.zeroed:
            return np.zeros(expected.shape, dtype)
        poisons = _POISONS.get(dtype.kind, (INTEGER_POISON, ~INTEGER_POISON))
        poison, other = np.array(poisons).astype(dtype)  # a narrower integer keeps the low bits
        output = np.full(expected.shape, poison)
        # Where the poison is the right answer, a kernel could pass without writing the cell.
        looks_right = self._tolerance_for(name).allows(output, np.ma.getdata(expected))
        output[looks_right & ~np.ma.getmask(expected)] = other
        return output

    def start(self) -> tuple[list[Any], list[np.ndarray]]:
        """Fresh arguments, and those of their arrays that hold poison."""
        arguments = self.fresh_arguments()
        arrays = self.by_name(host_arrays(arguments))
        return arguments, [arrays[name] for name in self.puzzle.outputs if name not in self.puzzle.zeroed]

    def simulate(self, step_limit: int | None = None) -> list[Finding]:
        """A wrong result counts as a fault only if it takes lanes that drift apart."""
        launch = functools.partial(self._execute, step_limit or self.step_limit)
        self.run = launch()
        if self.run.active_masks and not self.run.findings and not self._wrong_cell(self.run):
            failure = failure_with_lanes_apart(self.run, lambda split: launch(split=split), self._wrong_cell)
            self.run = failure or self.run
        return self.run.findings

    def _execute(self, step_limit: int, split: Split | None = None) -> Run:
        arguments, poisoned = self.start()
        launch = self.kernel, self.case.geometry, arguments, self.case.shared_bytes
        return execute(*launch, poisoned, TRACE_ROOM, step_limit, split=split)

    def _results_of(self, kernel: Function, spoilt: str | None = None) -> dict[str, np.ndarray]:
        """For a rule's experiment. Nobody reads its findings, so it looks only for what has to stop it."""
        arguments, poisoned = self.start()
        results = self.by_name(host_arrays(arguments))
        launch = kernel, self.case.geometry, arguments, self.case.shared_bytes, poisoned
        # The same kernel needs no new translation, if that is pointed at the new arrays.
        program = self.run.program if kernel is self.kernel else None
        with _pointed_at(self.run.allocations if program else [], self.results, results):
            execute(*launch, 0, self.step_limit, spoilt, reuse=program, counted=False, checks=[bounds.watch])
        return results

    def _wrong_cell(self, run: Run) -> Finding | None:
        for name, actual in self.by_name(host_arrays(run.arguments)).items():
            if len(wrong := np.argwhere(self.wrong_cells(name, actual))):
                cell = Cell(self.parameter(name), tuple(map(int, wrong[0])))
                return Finding("wrong-result", f"{cell} comes out wrong", cell=cell)
        return None

    def by_name(self, arrays: dict[int, np.ndarray]) -> dict[str, np.ndarray]:
        return {self.names[position]: array for position, array in sorted(arrays.items())}

    @property
    def results(self) -> dict[str, np.ndarray]:
        """The arrays as the simulator left them."""
        return self.by_name(host_arrays(self.run.arguments))

    def independent_of(self, instruction: str) -> Cell | None:
        """An element of the first output that is exactly the same when the instruction writes nonsense."""
        name = next(iter(self.expected))
        spoilt = self._results_of(self.kernel, instruction)[name]
        # Nonsense can land within a tolerance by chance. It can also give a zero, such as `1 / inf`.
        same = np.argwhere((spoilt == self.results[name]) & (spoilt != 0))
        return Cell(self.parameter(name), tuple(map(int, same[0]))) if len(same) else None

    def outputs_changed_by(self, constants: Mapping[str, Any]) -> list[str]:
        """Those that come out otherwise with these constants: all, if the kernel can no longer be made."""
        try:
            other = self.kernel.specialise(constants)
        except Fault:
            return list(self.expected)
        results = self._results_of(other)
        return [name for name in self.expected if not np.array_equal(results[name], self.results[name])]

    def allocation(self, name: str) -> Allocation:
        array = self.results.get(name)
        if array is None:
            raise PuzzleError(f"a rule names `{name}`, but the puzzle's arrays are {', '.join(self.results)}")
        return next(each for each in self.run.allocations if each.host is array)

    def accesses(self, space: Space, *kinds: AccessKind, of: str | None = None) -> list[AccessEvent]:
        """Those of the run; with `of`, only those to that argument."""
        wanted = self.allocation(of) if of else None
        return [each for each in self.run.trace.accesses(space, *kinds) if wanted in (None, each.allocation)]

    def cells_accessed(self, name: str, *kinds: AccessKind) -> list[tuple[AccessEvent, np.ndarray]]:
        """Each access to an argument, with each thread's cell. A wide one comes once for each cell."""
        accesses = self.accesses("global", *kinds, of=name)
        return [(access, cells) for access in accesses for cells in cells_of(access).T]

    def issued(self, instruction: str) -> list[IssueEvent]:
        return [each for each in self.run.trace.issued if each.op.name == instruction]

    def thread_name(self, thread: int) -> str:
        return self.case.geometry.thread_name(thread)


@contextlib.contextmanager
def _pointed_at(
    allocations: list[Allocation], old: dict[str, np.ndarray], new: dict[str, np.ndarray]
) -> Iterator[None]:
    """Inside, each allocation of an `old` array has the `new` one of that name instead."""
    names = {each: name for each in allocations for name, array in old.items() if each.host is array}
    try:
        for allocation, name in names.items():
            allocation.host = new[name]
        yield
    finally:
        for allocation, name in names.items():
            allocation.host = old[name]


def _in_order_of(kernel: Function, names: list[str]) -> list[str]:
    """A parameter that has an argument's name gets that argument. The others get the rest, in order."""
    parameters = kernel.parameters
    if not len(parameters) - len(kernel.defaults) <= len(names) <= len(parameters):
        return names
    filled, defaulted = parameters[: len(names)], parameters[len(names) :]
    if late := [parameter for parameter in defaulted if parameter in names]:
        raise PuzzleError(f"the case gives `{late[0]}`, so it must give every parameter before it too")
    rest = [name for name in names if name not in filled]
    return [parameter if parameter in names else rest.pop(0) for parameter in filled]

"""What can be stepped through, and how to start it again: a call of `simulate`, an answer, or a goal."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from warpwise.course.catalog import Entry
from warpwise.hardware import GLOBAL_ALIGNMENT
from warpwise.judge.verdict import Verdict
from warpwise.ptx.tma import TensorMap
from warpwise.puzzle.trial import Trial
from warpwise.sim.run import KEPT_BYTES, Run
from warpwise.viz.cases import Cases
from warpwise.viz.stepper.stepper import Stepper
from warpwise.viz.views.runs.puzzle import NO_ANSWER, NothingToDraw, does_not_run, solved


def of_run(run: Run) -> Stepper:
    before, finding = run.before, next(iter(run.findings), None)
    if finding and not _started(run):
        raise does_not_run(finding)
    if before is None:
        why = f"the arguments are too large to step through: the most is {KEPT_BYTES >> 20} MB"
        raise NothingToDraw(f"{why}. Simulate a smaller input")
    title, subtitle = run.kernel.name, str(run.geometry)
    return Stepper(run, title, subtitle, finding, lambda: (_restored(run.arguments, before), ()))


def of_verdict(verdict: Verdict) -> Stepper:
    if verdict.entry and verdict.unsolved:
        return of_goal(verdict.entry, NO_ANSWER)
    trial, finding = verdict.trial, next(iter(verdict.findings), None)
    if not isinstance(trial, Trial) or (finding and not _started(trial.run)):
        raise does_not_run(verdict.findings[0])
    title = f"{verdict.title}: what the kernel did"
    return Stepper(trial.run, title, trial.case.describe(), finding, trial.start)


def of_goal(entry: Entry, remark: str = "") -> Stepper:
    trial = solved(entry, entry.puzzle.first_case())
    title = f"{entry.title}: the goal{remark}"
    return Stepper(trial.run, title, trial.case.describe(), None, trial.start, with_lines=False)


def of_case(cases: Cases, number: int) -> Stepper:
    """One that knows the other cases, so that its controls can offer them."""
    if cases.verdict is None:
        stepper = of_goal(cases.entry_with_only(number))
    else:
        stepper = of_verdict(cases.verdict_on(number))
    subtitle = f"Case {number} of {len(cases.listed)}: {stepper.subtitle}"
    return replace(stepper, subtitle=subtitle, cases=cases, case=number)


def _started(run: Run) -> bool:
    return bool(run.allocations or run.trace.steps)


def _restored(arguments: Sequence[Any], before: Sequence[Any]) -> list[Any]:
    """New arrays with the values in `before`, that have the strides and the overlaps of `arguments`."""
    arrays = list(zip(_arrays(tuple(arguments)), _arrays(tuple(before)), strict=True))
    buffers = _buffers([byte_bounds(array) for array, _ in arrays])
    copies = {}
    for array, values in arrays:
        low = max(start for start in buffers if start <= array.ctypes.data)
        new = np.ndarray(array.shape, array.dtype, buffers[low], array.ctypes.data - low, array.strides)
        new[...] = values
        new.flags.writeable = array.flags.writeable
        copies[id(array)] = new
    return copy.deepcopy(list(arguments), memo=copies)  # With that memo, each array gives way to its copy.


def _buffers(stretches: list[tuple[int, int]]) -> dict[int, np.ndarray]:
    """Joins the stretches of memory that overlap. For the start of each, new memory that is aligned alike."""
    ends: dict[int, int] = {}
    for low, high in sorted(stretches):
        start = next((start for start, end in ends.items() if low < end), low)
        ends[start] = max(high, ends.get(start, high))
    rooms = {low: np.zeros(high - low + GLOBAL_ALIGNMENT, np.uint8) for low, high in ends.items()}
    return {low: room[(low - room.ctypes.data) % GLOBAL_ALIGNMENT :] for low, room in rooms.items()}


def _arrays(argument: Any) -> Iterator[np.ndarray]:
    if isinstance(argument, tuple):
        for item in argument:
            yield from _arrays(item)
    elif isinstance(argument, TensorMap):
        yield argument.array
    elif isinstance(argument, np.ndarray) and argument.size:  # `deepcopy` sees to an empty one.
        yield argument

"""Calls a puzzle's reference on one case, and sorts out what it returns."""

import inspect
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from warpwise.diagnostics.wording import plural
from warpwise.ptx.elements import decode
from warpwise.puzzle.case import Case
from warpwise.puzzle.definition import Puzzle
from warpwise.puzzle.mistakes import PuzzleError, blamed_on, first_line_of


def run_reference(puzzle: Puzzle, case: Case) -> tuple[dict[str, np.ndarray], float]:
    """The right results by name, and the seconds that the reference took."""
    place = first_line_of(puzzle.reference) or puzzle.place
    with blamed_on(f"reference, given {case.describe()},", place):
        args, kwargs = _reference_arguments(puzzle.reference, case)
        start = time.perf_counter()
        results = puzzle.reference(*args, **kwargs)
        seconds = time.perf_counter() - start
        return _expected(puzzle, case, results), seconds


def _reference_arguments(reference: Callable, case: Case) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """A parameter gets what it names, or else its default, or else the next input that none names."""
    inputs = case.copied_inputs() | {name: decode(case.inputs[name], to) for name, to in case.formats.items()}
    try:
        signature = inspect.signature(reference)
    except ValueError:  # some of NumPy's own functions have none
        return tuple(inputs.values()), {}
    parameters = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    if any(each.kind == each.VAR_POSITIONAL for each in parameters):
        return tuple(inputs.values()), {}

    offered = {"block": case.geometry.block[0], **case.constants, **inputs}
    given = {each.name: offered[each.name] for each in parameters if each.name in offered}
    unmatched = [each.name for each in parameters if each.name not in given and each.default is each.empty]
    spare = [name for name in inputs if name not in given]
    if len(spare) > len(unmatched):  # a kernel often takes sizes that its reference has no need of
        spare = [name for name in spare if name in case.arrays]
    if unmatched and len(spare) != len(unmatched):
        raise PuzzleError(f"the reference asks for `{unmatched[0]}`, but the case has {', '.join(offered)}")
    given |= {parameter: inputs[name] for parameter, name in zip(unmatched, spare, strict=False)}
    bound = inspect.BoundArguments(signature, given)
    return bound.args, bound.kwargs


def _expected(puzzle: Puzzle, case: Case, results: Any) -> dict[str, np.ndarray]:
    """Sorts what the reference returns into the outputs, and the inputs that are changed in place."""
    names = [*puzzle.outputs, *puzzle.in_place]
    if len(names) == 1:  # a list, a tuple of numbers, or in a course any tuple, is one array
        several = not puzzle.in_course and isinstance(results, tuple) and any(map(np.ndim, results))
    elif isinstance(results, np.ndarray):
        several = results.shape[:1] == (len(names),)
    else:
        several = np.iterable(results)
    arrays = [np.asanyarray(each) for each in (results if several else [results])]
    if len(arrays) != len(names):
        named = f"the puzzle's `outputs` and `in_place` name {len(names)}: {', '.join(names)}"
        raise PuzzleError(f"the reference returns {plural(len(arrays), 'result')}, but {named}")
    expected = {}
    for name, array in zip(names, arrays, strict=True):
        if array.dtype.kind not in "biufc":
            raise PuzzleError(f"the reference must return numbers for `{name}`, not {array.tolist()!r:.60}")
        expected[name] = array if puzzle.in_course else np.atleast_1d(array)
        if name in puzzle.in_place and expected[name].shape != case.inputs[name].shape:
            shapes = f"{array.shape}, but the input has {case.inputs[name].shape}"
            raise PuzzleError(f"the reference returns `{name}` in the shape {shapes}")
    return expected

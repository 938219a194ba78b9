"""Compares what a kernel left with what it should have, and words the first wrong cell."""

from dataclasses import replace
from typing import Any

import numpy as np

from warpwise.analysis.accesses import cells_of, covers
from warpwise.diagnostics.findings import Cell, Finding, Remark
from warpwise.diagnostics.wording import plural
from warpwise.puzzle.attempt import Attempt
from warpwise.puzzle.case import EXACT
from warpwise.puzzle.rules.rule import lines_of
from warpwise.puzzle.trial import Trial

_MOST_LINES = 3
_ROUNDING = 1e-3  # a relative difference below this may be mere rounding, even in float16
_ABOUT_ROUNDING = " Results are compared exactly. If this is rounding, give the puzzle a `tolerance`."
_ABOUT_NAN = " NaN comes from `0 / 0`, `inf - inf` or `0 * inf`, and spreads to all that is made from it."


def wrong_result(trial: Trial, results: dict[str, np.ndarray], on_gpu: bool = False) -> Finding | None:
    """The first wrong cell, if there is one. A changed input comes first, since it may be the cause."""
    for name in sorted(results, key=lambda name: name in trial.expected):
        if finding := first_difference(trial, {name: results[name]}):
            if on_gpu:
                return replace(finding, summary=f"on the GPU, {finding.summary}")
            return _traced(trial, name, finding) if trial.run.trace.complete else finding
    return None


def first_difference(trial: Attempt, results: dict[str, np.ndarray]) -> Finding | None:
    for name, actual in results.items():
        if (wrong := trial.wrong_cells(name, actual)).any():
            return _difference(trial, name, actual, wrong)
    return None


def _difference(trial: Attempt, name: str, actual: np.ndarray, wrong: np.ndarray) -> Finding:
    """All that the values alone can tell."""
    index = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    cell = Cell(name if trial.puzzle.host_function else trial.parameter(name), index)
    if name not in trial.expected:
        summary = f"{cell} is changed, but `{cell.array}` is an input"
        why = "Inputs must come back as they were."
        return Finding("wrong-result", summary, why, (trial.at_kernel,), cell)
    got, expected = actual[index], trial.expected[name][index]
    explanation = ""
    if wrong.size > 1:
        share = f"{wrong.sum():,} of the {plural(wrong.size, 'element')} of `{cell.array}`"
        explanation = f"{share} is wrong." if wrong.sum() == 1 else f"{share} are wrong."
    is_strict = trial.tolerance == EXACT and actual.dtype.kind == "f" and not trial.puzzle.in_course
    if is_strict and np.isclose(got, expected, _ROUNDING):
        explanation += _ABOUT_ROUNDING
    summary = f"{cell} is {_number(got, actual.dtype)}, but should be {_number(expected, actual.dtype)}"
    return Finding("wrong-result", summary, explanation, (trial.at_kernel,), cell)


def _traced(trial: Trial, name: str, finding: Finding) -> Finding:
    """Adds who wrote the cell last, or that nobody did."""
    cell, actual = finding.cell, trial.results[name]
    assert cell
    writes = trial.accesses("global", "store", "atomic", of=name)
    hits = [(write, at) for write in writes for at in np.flatnonzero(covers(write, cell))]
    if not hits:
        number = np.ravel_multi_index(cell.index, actual.shape)
        nearest = sorted(writes, key=lambda write: np.abs(cells_of(write) - number).min(initial=actual.size))
        near_misses = lines_of(nearest, "no thread gets here with that index") or _never_run(trial, name)
        remarks = near_misses or (Remark(trial.kernel.site(), f"no thread writes to `{cell.array}` at all"),)
        expected = _number(trial.expected[name][cell.index], actual.dtype)
        explanation = f"It should be {expected}. {finding.explanation}"
        return Finding("wrong-result", f"{cell} is never written", explanation, remarks[:_MOST_LINES], cell)

    explanation = finding.explanation
    if actual.dtype.kind in "fc" and np.isnan(actual[cell.index]):
        explanation += _ABOUT_NAN
    write, at = hits[-1]
    thread = int(write.threads[at])
    remark = Remark(write.op.site, f"{trial.thread_name(thread)} writes it")
    return replace(finding, explanation=explanation, remarks=(remark,), threads=(thread,))


def _never_run(trial: Trial, name: str) -> tuple[Remark, ...]:
    array = trial.allocation(name)
    stores = [op for op in trial.run.program.accesses if op.kind != "load" and array in op.array.origins]
    return tuple(dict.fromkeys(Remark(op.site, "no thread gets here") for op in stores))


def _number(value: Any, dtype: np.dtype) -> str:
    """With no more digits than a float32 has, unless the array of that `dtype` has them."""
    if isinstance(value, np.floating) and dtype != np.float64:
        value = np.float32(value)
    return str(value).removesuffix(".0")

"""Compares what a host function returns with what it should, and traces a wrong element to its launch."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from warpwise.diagnostics.findings import Cell, Finding, Remark
from warpwise.diagnostics.wording import plural
from warpwise.judge.comparison import first_difference
from warpwise.puzzle.host_trial import HostTrial, words_of

if TYPE_CHECKING:
    from warpwise.host.journal import Array, Launch

_MOST_LINES = 3


def wrong_return(trial: HostTrial) -> list[Finding]:
    """For a simulated call with no fault. A changed input comes first, since it may be the cause."""
    for name, given in trial.case.arrays.items():
        if not np.array_equal(words_of(trial.inputs[name]), words_of(given)):
            summary = f"the function changes its input `{trial.parameter(name)}`"
            why = "Leave the inputs as they are."
            if not trial.puzzle.on_device:
                why += " A launch copies back into any NumPy array that it is given."
            return [Finding("wrong-result", summary, why, (trial.at_kernel,))]
    if trial.puzzle.on_device:
        return list(itertools.islice(_wrong_on_device(trial), 1))
    finding = wrong_values(trial, trial.called.result)
    return [_traced(trial, finding) if finding.cell else finding] if finding else []


def _wrong_on_device(trial: HostTrial) -> Iterator[Finding]:
    """For a function that is given its outputs."""
    for name in trial.expected:
        left = trial.left_on_device(name)
        writers = _last_writer(trial, trial.journal.launches, trial.journal.array_of(left.buffer))
        if not left.is_written.all():
            cell = Cell(name, tuple(map(int, np.argwhere(~left.is_written)[0])))
            why = f"Of the {plural(left.values.size, 'element')}, {left.is_written.sum():,} are written."
            if trial.called.result is not None:
                why += f" What the function returns is not used: it must fill `{trial.parameter(name)}`."
            yield Finding("wrong-result", f"{cell} is never written", why, tuple(writers), cell)
        elif finding := first_difference(trial, {name: left.values}):
            yield replace(finding, remarks=tuple(writers))


def wrong_values(trial: HostTrial, result: Any) -> Finding | None:
    for summary, advice in _misfits(trial, result):
        return Finding("wrong-result", summary, advice, (trial.at_kernel,))
    results = trial.by_name(result)
    finding = first_difference(trial, results)
    right = [f"`{name}`" for name, actual in results.items() if not trial.wrong_cells(name, actual).any()]
    if finding and right:
        return replace(finding, explanation=f"{finding.explanation} These are right: {', '.join(right)}.")
    return finding


def _misfits(trial: HostTrial, result: Any) -> Iterator[tuple[str, str]]:
    names = list(trial.expected)
    wanted = f"a tuple of {len(names)} arrays: {', '.join(names)}" if len(names) > 1 else "a NumPy array"
    if result is None:
        yield f"`{trial.kernel.name}` returns nothing", f"It must return {wanted}."
    if len(names) > 1 and not (isinstance(result, tuple | list) and len(result) == len(names)):
        given = plural(len(result), "value") if isinstance(result, tuple) else f"one {type(result).__name__}"
        yield f"`{trial.kernel.name}` returns {given}", f"It must return {wanted}."
    for name, part in zip(names, result if len(names) > 1 else [result], strict=True):
        shape, dtype = trial.expected[name].shape, trial.dtype_of(name)
        if isinstance(part, list) and all(isinstance(each, int | float | np.number) for each in part):
            part = np.array(part).astype(dtype)
        if hasattr(part, "copy_to_host") and not isinstance(part, np.ndarray):
            yield f"`{name}` is still on the device", "Return what its `copy_to_host()` gives."
        if not isinstance(part, np.ndarray):
            yield f"`{name}` is a {type(part).__name__}", "It must be a NumPy array."
        if part.shape != shape:
            yield f"`{name}` has the shape {part.shape}, but should have {shape}", ""
        if part.dtype != dtype:
            advice = "An array that is made without a dtype is float64." if part.dtype == np.float64 else ""
            yield f"`{name}` is {part.dtype}, but should be {dtype}", advice


def _traced(trial: HostTrial, finding: Finding) -> Finding:
    """Adds the copy that brought the element back, and the last launch to write to that copy's array."""
    from warpwise.host.journal import POISON

    assert finding.cell
    result, journal = trial.results[finding.cell.array], trial.journal
    word = words_of(result[finding.cell.index])[0]
    if word == POISON:
        why = f"{finding.explanation} See whether the grid and the guards let a thread reach it."
        finding = replace(finding, summary=f"{finding.cell} is never written", explanation=why)
    copies = [copy for copy in journal.copies("to the host") if word in words_of(copy.data)]
    if not copies:
        return replace(
            finding, remarks=(Remark(trial.kernel.site(), "no copy from the device has that value"),)
        )
    # A value such as 0 or NaN may be in several. One that has the whole result is the likeliest.
    copies = [each for each in copies if np.array_equal(words_of(each.data), words_of(result))] or copies
    copies = [each for each in copies if each.is_asked_for] or copies
    copy = copies[-1]
    if len(trial.expected) > 1 and any(each.array is not copy.array for each in copies):
        return finding
    earlier = [each for each in journal.launches if each.work.time < copy.work.time]
    remarks = _last_writer(trial, earlier, copy.array)
    remarks += [
        Remark(copy.site, "this copies it back"),
        *itertools.islice(_short_of_threads(earlier), _MOST_LINES),
    ]
    return replace(finding, remarks=tuple(remarks))


def _last_writer(trial: HostTrial, launches: list["Launch"], array: "Array") -> list[Remark]:
    """The last of these launches to write to the array, and the lines of its kernel that do."""
    for launch in reversed(launches):
        written = launch.workload.writes.items()
        if sites := [
            site for each, by_site in written if launch.arrays.get(each) is array for site in by_site
        ]:
            remarks = [Remark(site, "the kernel writes to the array here") for site in sites[:_MOST_LINES]]
            which = f"launch {launch.number} of {len(trial.journal.launches)}"
            last = Remark(launch.site, f"{which} is the last to write to that array: {launch.geometry}")
            return [*remarks, last]
    return [Remark(array.site, "no launch writes to this array")]


def _short_of_threads(launches: list["Launch"]) -> Iterator[Remark]:
    """Those in which each thread writes one element, and that leaves some over."""
    from_one_line = Counter(
        (launch.site, array) for launch in launches for array in set(launch.arrays.values())
    )
    for launch in launches:
        for allocation, by_site in launch.workload.writes.items():
            threads = launch.geometry.threads
            is_in_parts = from_one_line[launch.site, launch.arrays[allocation]] > 1
            if by_site.total() == threads < allocation.size and not is_in_parts:
                elements = f"the {allocation.size:,} elements of the kernel's `{allocation.name}`"
                yield Remark(
                    launch.site,
                    f"launch {launch.number} has only {plural(threads, 'thread')}, for {elements}",
                )

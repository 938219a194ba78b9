"""Rules for a host function, about what crosses between the host and the device."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from warpwise.diagnostics.findings import Cell, Remark
from warpwise.puzzle.case import Call
from warpwise.puzzle.disguise import SINGLE_NUMBER, Disguise
from warpwise.puzzle.host_trial import HostTrial, among, words_of
from warpwise.puzzle.rules.rule import KEPT, HostRule, Reading, breach

if TYPE_CHECKING:
    from warpwise.host.journal import Copy

SPARE_BYTES = 1 << 15  # for padding, and for small scratch arrays
LARGEST_DISGUISED = 50_000  # elements. A disguise takes a second call, so larger cases need a reason.
_FEWEST_SWAPS = 100


def crossings(text: str, scratch: float | None = 0, spare: int = SPARE_BYTES) -> HostRule:
    """Results come down once. Inputs go up once, with `scratch` times as much besides: if None, any."""

    def measure(trial: HostTrial) -> Reading:
        for launch in trial.journal.launches:
            for array in launch.arrays.values():
                if array.kind in ("mapped", "managed"):
                    summary = f"a kernel uses {array.kind} memory, whose crossings cannot be counted"
                    return breach(summary, Remark(array.site, "use a device array, and copy"))
        inputs = sum(array.nbytes for array in trial.case.arrays.values())
        results = sum(array.nbytes for array in trial.results.values())
        if trial.puzzle.on_device:  # They are there already, and stay there.
            inputs = results = 0
        down = _crossed(trial.journal.copies("to the host"), "the result takes", results, 1, spare)
        if down.broken or scratch is None:
            return down
        up = _crossed(trial.journal.copies("to the device"), "the inputs take", inputs, 1 + scratch, spare)
        return up if up.broken else down

    return HostRule(f"{text} Another {spare >> 10} KB may cross, for padding and single numbers.", measure)


def _crossed(copies: Sequence["Copy"], whose: str, needed: int, times: float, spare: int) -> Reading:
    total = sum(len(copy.data) for copy in copies)
    by_line: Counter[tuple] = Counter()
    for copy in copies:
        by_line[copy.site, copy.is_asked_for] += len(copy.data)
    unasked = ": a launch copies its NumPy arguments there and back"
    remarks = tuple(
        Remark(site, f"{count:,} bytes{'' if is_asked_for else unasked}")
        for (site, is_asked_for), count in by_line.most_common()
    )
    direction = copies[0].direction if copies else ""
    summary = f"{total:,} bytes are copied {direction}, but {whose} only {needed:,}"
    return Reading(f"bytes {direction}", total, times * needed + spare, summary, remarks)


def made_on_the_device(data: Sequence[str]) -> HostRule:
    """The host may look at the inputs that are not `data`, to plan its launches."""

    def measure(trial: HostTrial) -> Reading:
        return _never_came_back(trial) or _fails_in_disguise(trial, data) or KEPT

    text = "The device does all the arithmetic. The host may copy, pad and slice the data, and read back "
    text += "single numbers to plan its launches, but it works out no part of the result."
    return HostRule(text, measure)


def _never_came_back(trial: HostTrial) -> Reading | None:
    """Quick enough for every case, but blind to a value that the device has merely handed back."""
    copied = [words_of(copy.data) for copy in trial.journal.copies("to the host")]
    given = map(words_of, trial.case.arrays.values())
    known = np.sort(np.concatenate([np.zeros(1, np.uint32), *copied, *given]))
    for name in trial.expected:
        result = trial.results[name]
        if not (came := among(words_of(result), known)).all():
            place = np.unravel_index(came.argmin() * 4 // result.itemsize, result.shape)
            cell = Cell(name, tuple(map(int, place)))
            return breach(f"{cell} is worked out on the host: no copy brings it back", trial.at_kernel)
    return None


def _fails_in_disguise(trial: HostTrial, data: Sequence[str]) -> Reading | None:
    arrays, goes_on = [trial.case.inputs[name] for name in data], _goes_on_after_reading(trial)
    if max(array.size for array in arrays) > LARGEST_DISGUISED and not goes_on:
        return None
    disguise = Disguise(arrays)
    if disguise.swaps < _FEWEST_SWAPS and not goes_on:
        return None
    swapped = {name: disguise.swapped(trial.case.inputs[name]) for name in data}
    other = HostTrial(
        trial.puzzle, Call(label="", multiprocessors=None, **trial.case.inputs | swapped), trial.kernel
    )
    called = trial.call(trial.case.copied_inputs(), disguise=disguise)
    summary = "the host works out a part of the result"
    if called.findings:
        return breach(
            summary, Remark(called.findings[0].remarks[0].site, "this fails if the host cannot read the data")
        )
    returned = trial.by_name(called.result)
    for name in trial.expected:
        is_misshapen = returned[name].shape != other.expected[name].shape
        if is_misshapen or other.wrong_cells(name, disguise.revealed(returned[name])).any():
            how = "with the data hidden from the host, and only the device seeing it, the result is wrong"
            return breach(summary, Remark(trial.kernel.site(), how), *_made_up(trial))
    return None


def _goes_on_after_reading(trial: HostTrial) -> bool:
    """Whether the host has had an array back before the last launch, and so could have worked on it."""
    last = max((launch.work.time for launch in trial.journal.launches), default=0)
    return any(
        len(copy.data) > SINGLE_NUMBER and copy.work.time < last
        for copy in trial.journal.copies("to the host")
    )


def _made_up(trial: HostTrial) -> list[Remark]:
    copies = trial.journal.copies("to the device")
    sites = (copy.site for copy in copies if copy.data.any() and trial.input_in(copy) is None)
    return [Remark(site, "what this sends is none of the inputs") for site in dict.fromkeys(sites)]

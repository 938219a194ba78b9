"""Times the notebook's controls: from a change of one, to the finished PNG. It leaves out the browser.

python benchmarks/controls.py [PUZZLE ...]
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from warpwise.analysis.accesses import cell_at
from warpwise.course.catalog import Entry, find, kernel_entries
from warpwise.viz.playground.costs import draw_playground
from warpwise.viz.playground.playground import Settings
from warpwise.viz.stepper import subjects
from warpwise.viz.stepper.colouring import COLOURS
from warpwise.viz.stepper.stepper import Stepper
from warpwise.viz.stepper.still import draw_step
from warpwise.viz.widgets.controls import PlaygroundControls, StepperControls
from warpwise.workspace.answers import reference

Change = tuple[Any, Any]
"""A control, and its new value."""
Seconds = tuple[float, float]
"""On the processor, and on the clock."""


def timed(action: Callable[[], object]) -> Seconds:
    cpu, wall = time.process_time(), time.perf_counter()
    action()
    return time.process_time() - cpu, time.perf_counter() - wall


def answers(changes: Iterator[Change]) -> list[Seconds]:
    return [timed(partial(setattr, each, "value", value)) for each, value in changes if each.value != value]


def stepper_changes(controls: StepperControls) -> Iterator[Change]:
    tape = controls.tape
    busiest = int(np.argmax([sum(len(t.threads) for t in each.accesses) for each in tape.recording.moments]))
    for step in tape.last // 4, tape.last // 2, tape.last, busiest:
        yield controls.step, step
    for name in "thread", "warp", "block":
        yield controls.whom[name], controls.whom[name].options[-1][1]
    yield controls.whom["warp"], None
    for colour in COLOURS[1:]:
        yield controls.colour, colour
    output = next(history for history in tape.histories.values() if history.writes.any())
    yield controls.step, tape.last
    yield controls.cell, str(cell_at(output.allocation, output.cells[output.writes][-1]))


def playground_changes(controls: PlaygroundControls) -> Iterator[Change]:
    for rows in 8, 16, 32:
        yield controls.threads.rows, rows
    yield controls.plain["atom_bits"], 32
    yield from zip(controls.swizzle[::-1], (3, 2, 3), strict=True)
    for colour in COLOURS[1:]:
        yield controls.plain["colour"], colour
    yield controls.values.text, "(4,4):(4,1)"
    yield controls.threads.text, "(4,8):(4,1)"


def opened(stepper: Stepper) -> StepperControls:
    state = stepper.state()
    return StepperControls(stepper, state, draw_step(stepper, state), set())


def report(name: str, times: list[Seconds], more: str = "") -> None:
    cpu, wall = zip(*times, strict=True)
    figures = statistics.median(cpu), max(cpu), statistics.median(wall), max(wall)
    print(f"{name:26}" + "".join(f"{each:9.2f}" for each in figures) + more, flush=True)


def measure(entry: Entry) -> list[Seconds]:
    stepper, controls = subjects.of_verdict(reference(entry).check("simulate")), []
    opening, _ = timed(lambda: controls.append(opened(stepper)))
    times = answers(stepper_changes(controls[0]))
    report(entry.slug, times, f"{opening:9.2f}{controls[0].tape.last:7}")
    return times


def main(chosen: list[Entry]) -> None:
    opened(subjects.of_goal(chosen[0]))  # Nobody is charged for loading matplotlib and its fonts.
    print(f"{'Seconds':26}{'CPU':>9}{'':9}{'Clock':>9}{'':9}{'CPU to':>9}")
    print(f"{'':26}{'median':>9}{'worst':>9}{'median':>9}{'worst':>9}{'open':>9}{'steps':>7}")
    times = [each for entry in chosen for each in measure(entry)]
    slow = sum(cpu > 0.25 for cpu, _ in times)
    report("all", times, f"   {slow} of {len(times)} took over 0.25 s of CPU")
    settings = Settings("(4,8):(8,1)", "(1,4)", element_bits=32, atom_bits=128)
    report("playground", answers(playground_changes(PlaygroundControls(settings, draw_playground(settings)))))


if __name__ == "__main__":
    main(list(map(find, sys.argv[1:])) or list(kernel_entries()))

"""What `show` draws of a host function: the whole call, or one of its launches."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from warpwise.course import stubs
from warpwise.course.catalog import Entry
from warpwise.diagnostics.errors import BadOption
from warpwise.diagnostics.findings import Finding
from warpwise.host.journal import Launch
from warpwise.judge.verdict import Verdict
from warpwise.judge.views import view_for
from warpwise.puzzle import Case
from warpwise.puzzle.host_trial import HostTrial
from warpwise.sim.run import Run, traced_again
from warpwise.viz.cases import Cases
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.stepper import subjects
from warpwise.viz.stepper.stepper import Stepper
from warpwise.viz.views.program import draw_program
from warpwise.viz.views.runs.picture import draw
from warpwise.viz.views.runs.puzzle import NO_ANSWER, NothingToDraw
from warpwise.viz.views.runs.scene import Scene


@dataclass(frozen=True)
class Program:
    trial: HostTrial
    title: str
    finding: Finding | None = None
    with_lines: bool = True  # False for a goal

    @classmethod
    def of(cls, cases: Cases, case: Any) -> "Program":
        """The goal, unless there is an answer."""
        verdict, subject, number = cases.verdict, cases.subject, cases.number(case)
        if verdict is not None and not verdict.unsolved:
            return cls.of_verdict(verdict if case is None else cases.verdict_on(number))
        assert isinstance(subject, Entry)
        title = f"{subject.title}: the goal{'' if verdict is None else NO_ANSWER}"
        return cls(_solved(subject, cases.listed[number - 1]), title, with_lines=False)

    @classmethod
    def of_verdict(cls, verdict: Verdict) -> "Program":
        finding = next(iter(verdict.findings), None)
        if not isinstance(verdict.trial, HostTrial):
            why = finding.summary if finding else ""
            raise NothingToDraw(f"there is nothing to draw, since the function does not run: {why}")
        return cls(verdict.trial, f"{verdict.title}: what the function did", finding)

    def whole(self) -> Drawing:
        return draw_program(self.trial, self.title, self.finding, self.with_lines)

    def launch(self, number: Any, view: str | None = None, **focus: Any) -> Drawing:
        run, (title, subtitle) = self._run(number), self._headings(number)
        finding = next(iter(run.findings), None)
        launch = self.trial.journal.launches[number - 1]
        blank = [each for each in run.allocations if each.space == "global" and each.name in launch.blank]
        if finding is None and self.finding:
            # It is the whole call's, so it has no place among these threads.
            subtitle += f". The call's fault: {self.finding.summary}"
            if all(value is None for value in focus.values()):
                focus["cell"] = self._wrong_cell_in(launch)
        scene = Scene(
            run, finding, poisoned=blank, title=title, subtitle=subtitle, with_lines=self.with_lines
        )
        return draw(scene, view or view_for(run.findings, run, self.trial.puzzle.view), **focus)

    def stepper(self, number: Any) -> Stepper:
        stepper, (title, subtitle) = subjects.of_run(self._run(number)), self._headings(number)
        return replace(stepper, title=title, subtitle=subtitle, with_lines=self.with_lines)

    def _wrong_cell_in(self, launch: Launch) -> str | None:
        """The first wrong element, under the kernel's name for its array, if that is returned whole."""
        cell = self.finding.cell if self.finding and self.finding.kind == "wrong-result" else None
        if cell is None:
            return None
        result = self.trial.results[cell.array]
        copies = self.trial.journal.copies("to the host")
        sources = {copy.array for copy in copies if copy.data.tobytes() == result.tobytes()}
        names = (
            each.name
            for each, array in launch.arrays.items()
            if array in sources and each.shape == result.shape
        )
        return next((str(replace(cell, array=name)) for name in names), None)

    def _run(self, number: Any) -> Run:
        runs = self.trial.called.runs
        if not isinstance(number, int | np.integer) or not 1 <= number <= len(runs):
            there_are = {0: "there are none", 1: "the only one is launch 1"}
            numbers = there_are.get(len(runs), f"they run from 1 to {len(runs):,}")
            raise BadOption(f"there is no launch {number!r}: {numbers}")
        # A second run cannot tell which of the device's memory was never written.
        return replace(traced_again(runs[number - 1]), findings=runs[number - 1].findings)

    def _headings(self, number: int) -> tuple[str, str]:
        launches = self.trial.journal.launches
        launch = launches[number - 1]
        which = f"Launch {number} of {len(launches):,}: {launch.name} on {launch.geometry}"
        return self.title, f"{which}, for {self.trial.case.describe()}"


def _solved(entry: Entry, case: Case) -> HostTrial:
    trial = HostTrial(entry.puzzle, case, stubs.solution(entry))
    trial.simulate()
    return trial

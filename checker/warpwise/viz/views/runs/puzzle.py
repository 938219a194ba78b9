"""The picture of an answer to a puzzle, or of its goal."""

from typing import Any

from warpwise.course import stubs
from warpwise.course.catalog import Entry
from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.findings import Finding
from warpwise.judge.verdict import Verdict
from warpwise.puzzle import Case
from warpwise.puzzle.trial import Trial
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.views.runs.picture import draw
from warpwise.viz.views.runs.scene import Scene

NO_ANSWER = " (there is no answer of yours to draw yet)"


class NothingToDraw(CourseError):
    pass


def does_not_run(finding: Finding) -> NothingToDraw:
    return NothingToDraw(f"there is nothing to draw, since the kernel does not run: {finding.summary}")


def draw_goal(entry: Entry, view: str | None = None, remark: str = "", **focus: Any) -> Drawing:
    return draw_as_goal(entry, solved(entry, entry.puzzle.first_case()), view, remark, **focus)


def draw_as_goal(
    entry: Entry, trial: Trial, view: str | None = None, remark: str = "", **focus: Any
) -> Drawing:
    scene = _scene(trial, f"{entry.title}: the goal{remark}")
    scene.with_lines = False
    return draw(scene, view or entry.puzzle.view, **focus)


def draw_verdict(verdict: Verdict, view: str | None = None, **focus: Any) -> Drawing:
    entry, trial = verdict.entry, verdict.trial
    if entry and verdict.unsolved:
        return draw_goal(entry, view, NO_ANSWER, **focus)
    if not isinstance(trial, Trial) or not trial.run.allocations:
        raise does_not_run(verdict.findings[0])
    scene = _scene(trial, f"{verdict.title}: what the kernel did")
    scene.finding = next(iter(verdict.findings), None)
    if scene.finding and scene.finding.kind == "wrong-result":
        for name in trial.expected:
            scene.wrong[trial.allocation(name)] = trial.wrong_cells(name, trial.results[name])
    if entry and entry.has_solution:
        scene.solve = lambda: solved(entry, trial.case).run
    return draw(scene, view or verdict.view, **focus)


def solved(entry: Entry, case: Case) -> Trial:
    """A starter that only breaks a rule has the goal's result already, and gives none of the mends away."""
    kernel = stubs.stub(entry) if entry.puzzle.starter_finding == "rule" else stubs.solution(entry)
    trial = Trial(entry.puzzle, case, kernel)
    trial.simulate()
    return trial


def _scene(trial: Trial, title: str) -> Scene:
    outputs = list(map(trial.allocation, trial.expected))
    poisoned = [trial.allocation(name) for name in trial.puzzle.outputs if name not in trial.puzzle.zeroed]
    return Scene(trial.run, outputs=outputs, poisoned=poisoned, title=title, subtitle=trial.case.describe())

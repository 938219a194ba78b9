"""`show`. A view that has controls returns its still picture too, in a notebook or outside one."""

from __future__ import annotations

import functools
import importlib.util
from typing import TYPE_CHECKING, Any

from warpwise.course.catalog import Entry, puzzle_of
from warpwise.diagnostics.errors import BadOption
from warpwise.diagnostics.terminal import warn
from warpwise.judge.answer import capture_answer, latest_verdict
from warpwise.judge.verdict import Verdict
from warpwise.judge.views import view_for
from warpwise.puzzle import Puzzle
from warpwise.puzzle.host_trial import HostTrial
from warpwise.sim.run import Run
from warpwise.viz import theme
from warpwise.viz.cases import Cases
from warpwise.viz.goals import saved_goal
from warpwise.viz.notebook import displayed, in_web_book
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.page import Page
from warpwise.viz.playground.costs import draw_playground
from warpwise.viz.playground.playground import Settings
from warpwise.viz.stepper import film, still, subjects
from warpwise.viz.stepper.stepper import Stepper
from warpwise.viz.views.layouts.picture import draw_layout
from warpwise.viz.views.runs.picture import STEPS, draw
from warpwise.viz.views.runs.puzzle import NothingToDraw, draw_goal, draw_verdict
from warpwise.viz.views.runs.scene import Scene

if TYPE_CHECKING:
    from warpwise.viz.painter.figure import Picture


def show_puzzle(subject: Entry | Puzzle, kernel: Any, view: str | None = None, **options: Any) -> Picture:
    if kernel is None:
        return _show_goal(subject, view, **options)
    verdict = latest_verdict(subject, kernel)
    load = functools.cache(lambda: capture_answer(subject, kernel))
    if view == STEPS and verdict.trial:
        load()  # Now, since a later cell may redefine what the kernel uses before another case is chosen.
    try:
        return show_answer(Cases(subject, verdict, load), view, **options)
    except NothingToDraw as reason:
        return displayed(Page(verdict.title, str(reason)).finish())


def _show_goal(subject: Entry | Puzzle, view: str | None, case: Any = None, **options: Any) -> Picture:
    if isinstance(subject, Puzzle):
        raise BadOption("a `Puzzle` has no solution to draw as its goal: call `show(puzzle, kernel)`")
    if not subject.has_solution:
        return _show_saved_goal(subject, view, case, *options.values())
    cases = Cases(subject)
    if subject.puzzle.host_function:
        return _show_program(cases, view, case, **options)
    _refuse_a_launch(options)
    if view == STEPS:
        return show_steps(subjects.of_case(cases, cases.number(case)), **options)
    entry = subject if case is None else cases.entry_with_only(cases.number(case))
    return displayed(draw_goal(entry, view, **options))


def show_answer(cases: Cases, view: str | None = None, case: Any = None, **options: Any) -> Picture:
    assert cases.verdict is not None
    if cases.verdict.unsolved and isinstance(cases.subject, Entry) and not cases.subject.has_solution:
        return _show_saved_goal(cases.subject, view, case, *options.values())
    if puzzle_of(cases.subject).host_function:
        return _show_program(cases, view, case, **options)
    _refuse_a_launch(options)
    if view == STEPS:
        return show_steps(subjects.of_case(cases, cases.number(case)), **options)
    verdict = cases.verdict if case is None else cases.verdict_on(cases.number(case))
    return displayed(draw_verdict(verdict, view, **options))


def drawing_of(verdict: Verdict) -> Drawing:
    """What `show` draws of a check's run, if it is given no option."""
    if isinstance(verdict.trial, HostTrial):
        from warpwise.viz.programs import Program

        return Program.of_verdict(verdict).whole()
    return draw_verdict(verdict)


def _show_saved_goal(entry: Entry, *options: Any) -> Picture:
    drawing = saved_goal(entry)
    if any(option is not None for option in options):
        warn("in this copy the goal has only this one picture. Other views and cases are for your own answer")
    return displayed(drawing)


def _show_program(cases: Cases, view: str | None, case: Any, launch: Any = None, **options: Any) -> Picture:
    from warpwise.viz.programs import Program  # It imports `host`, which a kernel's picture has no need of.

    program = Program.of(cases, case)
    if launch is None and (view or any(value is not None for value in options.values())):
        # Those are about a kernel's threads. The launch at fault is the last, since a call stops there.
        runs = program.trial.called.runs
        launch = len(runs) if runs and runs[-1].findings else 1
    if view == STEPS:
        return show_steps(program.stepper(launch), **options)
    if launch is not None:
        return displayed(program.launch(launch, view, **options))
    drawing, has_controls = program.whole(), _has_widgets() and bool(program.trial.called.runs)
    if has_controls:
        from warpwise.viz.widgets.programs import ProgramControls

        ProgramControls(program, drawing).display()
    return displayed(drawing, by_controls=has_controls)


def _refuse_a_launch(options: dict[str, Any]) -> None:
    if options.pop("launch", None) is not None:
        raise BadOption(
            "`launch` is for a puzzle whose answer is a host function: this one has a single launch"
        )


def show_run(run: Run, view: str | None = None, **options: Any) -> Picture:
    if view != STEPS:
        scene = Scene(run, next(iter(run.findings), None), title=run.kernel.name, subtitle=str(run.geometry))
        return displayed(draw(scene, view or view_for(run.findings, run), **options))
    try:
        return show_steps(subjects.of_run(run), **options)
    except NothingToDraw as reason:
        return displayed(Page(run.kernel.name, str(reason)).finish())


def show_steps(stepper: Stepper, **options: Any) -> Picture:
    state = stepper.state(**options)
    drawing = still.draw_step(stepper, state)
    if _has_widgets():
        from warpwise.viz.widgets.controls import StepperControls

        given = {name for name, value in options.items() if value is not None}
        StepperControls(stepper, state, drawing, given).display()
    picture = displayed(drawing, by_controls=_has_widgets())
    picture.film = functools.partial(film.draw_film, stepper, options)
    return picture


def show_shape(shape: Any, **options: Any) -> Picture:
    """A layout, a swizzle, a copy, a product or a tile's format."""
    if options.get("view") != "playground":
        return displayed(draw_layout(shape, **options))
    del options["view"]
    settings = Settings.of(shape, **options)
    drawing = draw_playground(settings)
    if _has_widgets():
        from warpwise.viz.widgets.controls import PlaygroundControls

        PlaygroundControls(settings, drawing).display()
    return displayed(drawing, by_controls=_has_widgets())


def _has_widgets() -> bool:
    return in_web_book() or (theme.has_browser() and importlib.util.find_spec("ipywidgets") is not None)

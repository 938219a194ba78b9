"""`show` for the views that have controls. Each returns its still picture, in a notebook or outside one."""

import functools
import importlib.util
import sys
from typing import Any

from warpwise.course.answers import latest_verdict
from warpwise.course.catalog import Entry
from warpwise.course.display import cell_number
from warpwise.draw.canvas import Picture
from warpwise.draw.notebook import displayed
from warpwise.draw.picture import notice
from warpwise.draw.puzzle import NothingToDraw
from warpwise.explore import subjects
from warpwise.explore.costs import draw_playground
from warpwise.explore.film import save_film
from warpwise.explore.playground import Settings
from warpwise.explore.stepper import Stepper
from warpwise.explore.still import draw_step
from warpwise.sim.run import Run


def show_puzzle_steps(entry: Entry, kernel: Any, **options: Any) -> Picture:
    try:
        stepper = (
            subjects.of_goal(entry) if kernel is None else subjects.of_verdict(latest_verdict(entry, kernel))
        )
    except NothingToDraw as reason:
        return displayed(notice(entry.title, str(reason)))
    return show_steps(stepper, **options)


def show_run_steps(run: Run, **options: Any) -> Picture:
    try:
        stepper = subjects.of_run(run)
    except NothingToDraw as reason:
        return displayed(notice(run.kernel.name, str(reason)))
    return show_steps(stepper, **options)


def show_steps(stepper: Stepper, **options: Any) -> Picture:
    state = stepper.state(**options)
    picture = draw_step(stepper, state)
    picture.film = functools.partial(save_film, stepper, options)
    if _has_widgets():
        from warpwise.explore.controls import StepperControls

        given = {name for name, value in options.items() if value is not None}
        StepperControls(stepper, state, picture, given).display()
        picture.shown_in = cell_number()
    return displayed(picture)


def show_playground(copy: Any, **options: Any) -> Picture:
    settings = Settings.of(copy, **options)
    picture = draw_playground(settings)
    if _has_widgets():
        from warpwise.explore.controls import PlaygroundControls

        PlaygroundControls(settings, picture).display()
        picture.shown_in = cell_number()
    return displayed(picture)


def _has_widgets() -> bool:
    """IPython in a terminal has cells, but no kernel to talk to a browser."""
    if cell_number() is None or not hasattr(sys.modules["IPython"].get_ipython(), "kernel"):
        return False
    return importlib.util.find_spec("ipywidgets") is not None

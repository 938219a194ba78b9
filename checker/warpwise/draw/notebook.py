"""`show`: draws, and displays the picture if this is a notebook."""

from typing import Any

from warpwise.course.answers import latest_verdict
from warpwise.course.catalog import Entry
from warpwise.course.display import cell_number
from warpwise.course.harness import view_for
from warpwise.draw.canvas import Picture
from warpwise.draw.picture import STEPS, draw, notice
from warpwise.draw.puzzle import NothingToDraw, draw_goal, draw_verdict
from warpwise.draw.scene import Scene
from warpwise.sim.run import Run


def show_puzzle(entry: Entry, kernel: Any, view: str | None = None, **options: Any) -> Picture:
    if view == STEPS:
        from warpwise.explore.showing import show_puzzle_steps

        return show_puzzle_steps(entry, kernel, **options)
    if kernel is None:
        return displayed(draw_goal(entry, view, **options))
    try:
        return displayed(draw_verdict(latest_verdict(entry, kernel), view, **options))
    except NothingToDraw as reason:
        return displayed(notice(entry.title, str(reason)))


def show_run(run: Run, view: str | None = None, **focus: Any) -> Picture:
    if view == STEPS:
        from warpwise.explore.showing import show_run_steps

        return show_run_steps(run, **focus)
    scene = Scene(run, run.kernel.name, str(run.geometry), next(iter(run.findings), None))
    return displayed(draw(scene, view or view_for(run.findings, run), **focus))


def displayed(picture: Picture) -> Picture:
    if cell_number() is not None:
        picture._ipython_display_()
    return picture

"""`show`: draws, and displays the picture if this is a notebook."""

from typing import Any

from warpwise.course.answers import latest_verdict
from warpwise.course.catalog import Entry
from warpwise.course.display import cell_number
from warpwise.course.harness import view_for
from warpwise.draw.canvas import Picture
from warpwise.draw.picture import draw, notice
from warpwise.draw.puzzle import NothingToDraw, draw_goal, draw_verdict
from warpwise.draw.scene import Scene
from warpwise.sim.run import Run


def show_puzzle(entry: Entry, kernel: Any, **options: Any) -> Picture:
    if kernel is None:
        return _displayed(draw_goal(entry, **options))
    try:
        return _displayed(draw_verdict(latest_verdict(entry, kernel), **options))
    except NothingToDraw as reason:
        return _displayed(notice(entry.title, str(reason)))


def show_run(run: Run, view: str | None = None, **focus: Any) -> Picture:
    scene = Scene(run, run.kernel.name, str(run.geometry), next(iter(run.findings), None))
    return _displayed(draw(scene, view or view_for(run.findings, run), **focus))


def _displayed(picture: Picture) -> Picture:
    if cell_number() is not None:
        picture._ipython_display_()
    return picture

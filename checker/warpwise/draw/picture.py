"""Puts a picture together: its title, what went wrong, and one of the views."""

from collections.abc import Callable
from typing import Any

from warpwise.draw.canvas import Picture
from warpwise.draw.flow import draw_flow
from warpwise.draw.fragments import draw_fragments
from warpwise.draw.grids import Sheet
from warpwise.draw.lanes import draw_lanes
from warpwise.draw.owners import draw_run_owners
from warpwise.draw.palette import ALARM, MUTED
from warpwise.draw.scene import BadOption, Scene, caption
from warpwise.draw.tiles import draw_run_tiles
from warpwise.draw.timeline import draw_timeline
from warpwise.draw.traffic import draw_banks, draw_sectors

VIEWS: dict[str, Callable[[Sheet, Scene], None]] = {
    "flow": draw_flow,
    "lanes": draw_lanes,
    "sectors": draw_sectors,
    "banks": draw_banks,
    "owners": draw_run_owners,
    "fragments": draw_fragments,
    "tiles": draw_run_tiles,
    "timeline": draw_timeline,
}
STEPS = "steps"
"""The view that `warpwise.explore` draws."""
_FOCUS = ("block", "thread", "cell")


def draw(scene: Scene, view: str, **focus: Any) -> Picture:
    if unknown := sorted(set(focus) - set(_FOCUS)):
        raise BadOption(
            f"there is no option {unknown[0]!r}: the options are view, {', '.join(_FOCUS)}. "
            f'With view="{STEPS}" there are also step, warp and colour'
        )
    if view not in VIEWS:
        raise BadOption(f"there is no view {view!r}: the views are {', '.join([*VIEWS, STEPS])}")
    scene.focus(**focus)
    sheet = Sheet(scene.title, scene.subtitle)
    if scene.finding:
        sheet.paragraph(caption(scene.finding), 10, ALARM)
    if scene.answer:
        sheet.paragraph(f"{scene.answer}.", 10)
    if not scene.run.trace.complete:
        sheet.paragraph("The run is too long to record in full, so only its beginning is drawn.", 9.5, MUTED)
    sheet.y += 8
    VIEWS[view](sheet, scene)
    return sheet.picture()


def notice(title: str, text: str) -> Picture:
    """For when there is nothing to draw."""
    return Sheet(title, text).picture()

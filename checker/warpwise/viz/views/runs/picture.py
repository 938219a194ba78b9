"""Puts a picture together: its title, what went wrong, and one of the views."""

from typing import Any

from warpwise.diagnostics.errors import BadOption
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import ALARM, MUTED
from warpwise.viz.views.runs import flow, fragments, lanes, owners, reuse, tiles, timeline, traffic, turn
from warpwise.viz.views.runs.scene import Scene, caption

VIEWS = {
    "flow": flow.draw_flow,
    "lanes": lanes.draw_lanes,
    "sectors": traffic.draw_sectors,
    "banks": traffic.draw_banks,
    "reuse": reuse.draw_reuse,
    "turn": turn.draw_turn,
    "owners": owners.draw_owners,
    "fragments": fragments.draw_fragments,
    "tiles": tiles.draw_tiles,
    "timeline": timeline.draw_timeline,
}
STEPS = "steps"  # the view that `viz.stepper` draws


def draw(scene: Scene, view: str, **focus: Any) -> Drawing:
    if unknown := sorted(set(focus) - {"block", "thread", "cell"}):
        options = f'view, block, thread, cell. With view="{STEPS}" there are also step, warp and colour'
        raise BadOption(f"there is no option {unknown[0]!r}: the options are {options}")
    if view not in VIEWS:
        raise BadOption(f"there is no view {view!r}: the views are {', '.join([*VIEWS, STEPS])}")
    scene.focus(**focus)
    page = Page(scene.title, scene.subtitle)
    if scene.finding:
        page.paragraph(caption(scene.finding), 10, ALARM)
    page.paragraph(scene.answer, 10)
    if not scene.run.trace.complete:
        page.paragraph("The run is too long to record in full, so only its beginning is drawn.", 9.5, MUTED)
    page.y += 8
    VIEWS[view](page, scene)
    return page.finish()

"""Puts a picture together: its title, what went wrong, and one of the views."""

from collections.abc import Callable
from typing import Any

from warpwise.draw.canvas import Canvas, Picture
from warpwise.draw.flow import draw_flow
from warpwise.draw.lanes import draw_lanes
from warpwise.draw.palette import ALARM, MUTED
from warpwise.draw.scene import BadOption, Scene
from warpwise.draw.traffic import draw_banks, draw_sectors

VIEWS: dict[str, Callable[[Canvas, Scene], None]] = {
    "flow": draw_flow,
    "lanes": draw_lanes,
    "sectors": draw_sectors,
    "banks": draw_banks,
}
_FOCUS = ("block", "thread", "cell")


def draw(scene: Scene, view: str, **focus: Any) -> Picture:
    if unknown := sorted(set(focus) - set(_FOCUS)):
        raise BadOption(f"there is no option {unknown[0]!r}: the options are view, {', '.join(_FOCUS)}")
    if view not in VIEWS:
        raise BadOption(f"there is no view {view!r}: the views are {', '.join(VIEWS)}")
    scene.focus(**focus)
    canvas = _titled(scene.title, scene.subtitle)
    if finding := scene.finding:
        where = [f"Line {remark.site.line}: {remark.text}." for remark in finding.remarks[:2] if remark.text]
        canvas.paragraph(" ".join([f"✗ {finding.summary}.", *where]), 10, ALARM)
    if scene.answer:
        canvas.paragraph(f"{scene.answer}.", 10)
    if not scene.run.trace.complete:
        canvas.paragraph("The run is too long to record in full, so only its beginning is drawn.", 9.5, MUTED)
    canvas.y += 8
    VIEWS[view](canvas, scene)
    return canvas.finish(f"{scene.title}: {scene.subtitle}")


def notice(title: str, text: str) -> Picture:
    """For when there is nothing to draw."""
    return _titled(title, text).finish(f"{title}: {text}")


def _titled(title: str, subtitle: str) -> Canvas:
    canvas = Canvas()
    canvas.paragraph(title, 12.5, weight="bold")
    canvas.paragraph(subtitle, 9.5, MUTED)
    return canvas

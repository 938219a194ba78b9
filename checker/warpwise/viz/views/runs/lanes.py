"""The picture of a block's active threads: a row for each access, warp instruction and barrier."""

from typing import NamedTuple

import numpy as np

from warpwise.analysis.activity import Activity, activities_of
from warpwise.diagnostics.wording import plural
from warpwise.hardware import WARP
from warpwise.sim.geometry import thread_of
from warpwise.sim.ir import Access
from warpwise.viz.painter import palette
from warpwise.viz.painter.cells import Cells, Style
from warpwise.viz.painter.legend import legend, room_above_legend
from warpwise.viz.painter.page import RIGHT, Page
from warpwise.viz.painter.palette import ALARM, BLANK, FAINT, INK, MUTED
from warpwise.viz.painter.text import fitted, shortened
from warpwise.viz.views.runs.scene import Scene

LEFT = 196
ROOM = RIGHT - 62 - LEFT
MAX_THREADS = 256
_MAX_ROWS = 36
_WIDTH_FOR_VALUES, _WIDTH_FOR_BORDERS = 20, 8
_STYLE = Style(6.5, above=8, beside=0, row_room=0, stamped=False)
_VERBS = {"load": "read", "store": "write", "atomic": "atomic on"}


class Spacing(NamedTuple):
    plain: float  # the height of a row
    with_values: float
    gap: float  # below a row
    shuffle: float  # below a shuffle's row, for its lines

    def of(self, row: Activity, has_values: bool) -> tuple[float, float]:
        """The height of a row, and the gap below it."""
        height = self.with_values if has_values and row.values is not None else self.plain
        return height, self.gap if row.sources is None else self.shuffle


_SPACINGS = [
    Spacing(14, 20, 5, 30),
    *(Spacing(13, 17, 4, shuffle) for shuffle in (28, 24, 22, 20)),
    *(Spacing(12, 15, 2, shuffle) for shuffle in (20, 17, 14)),
]


def draw_lanes(page: Page, scene: Scene) -> None:
    geometry, finding = scene.run.geometry, scene.finding
    shown = range(geometry.block_threads)[scene.team(MAX_THREADS).start :][:MAX_THREADS]
    width = min(ROOM / len(shown), 40)
    everything = activities_of(scene)
    keys = {"not active": BLANK, "at fault": ALARM} if finding and finding.remarks else {"not active": BLANK}

    page.y += 28
    for count in range(min(len(everything), _MAX_ROWS), -1, -1):
        start = _first_row(scene, everything, count)
        rows = everything[start : start + count]
        remark = _remark(scene, rows, start, len(everything) - start - count)
        room = room_above_legend(page, geometry, keys, remark)
        if spacing := _spacing(rows, width > _WIDTH_FOR_VALUES, room):
            break
    assert spacing, "no rows need no room"
    top, heading = page.y, Cells.at(page, LEFT, page.y, (0, len(shown)), width, 0, _STYLE)
    every = 1
    if width <= _WIDTH_FOR_VALUES:
        every = 4 if width > _WIDTH_FOR_BORDERS else 16
    heading.name_columns(str, room=1, run=every, first=shown.start)
    warp_edges = heading.xs[:-1:WARP]
    if geometry.block_threads >= WARP:
        for warp, x in enumerate(warp_edges, shown.start // WARP):
            page.text(x + 3, top - 22, f"warp {warp}", 8.5, align="left", font="bold")
    for row in rows:
        _draw_row(page, scene, row, shown, width, spacing)
    for x in warp_edges[1:]:
        page.line([(x, top), (x, page.y)], INK, 1)
    legend(page, geometry, keys, remark)


def _first_row(scene: Scene, rows: list[Activity], count: int) -> int:
    """Where to start, if only so many are drawn. A fault ends a run, but a rule may be broken anywhere."""
    latest = len(rows) - count
    if scene.finding and scene.finding.kind != "rule":
        return latest
    at_fault = next((number for number, row in enumerate(rows) if scene.is_at_fault(row.op)), 0)
    return 0 if at_fault < count else min(at_fault - count // 2, latest)


def _spacing(rows: list[Activity], has_values: bool, room: float) -> Spacing | None:
    """The widest with which the rows fit."""
    heights = (sum(sum(spacing.of(row, has_values)) for row in rows) for spacing in _SPACINGS)
    fitting = (each for each, height in zip(_SPACINGS, heights, strict=True) if height <= max(room, 0))
    return next(fitting, None)


def _remark(scene: Scene, rows: list[Activity], earlier: int, later: int) -> str:
    remark = f"Time runs down, in {scene.block_name}: a row has the threads that do that step. "
    remark += "Threads run in groups of 32 neighbours, called warps."
    if any(row.sources is not None for row in rows):
        remark += " The lines below a shuffle go from each lane that offers a value to the lane that gets it."
    left_out = [
        plural(count, f"{when} row") for when, count in (("earlier", earlier), ("later", later)) if count
    ]
    return f"{remark} {' and '.join(left_out)} left out." if left_out else remark


def _draw_row(page: Page, scene: Scene, row: Activity, shown: range, width: float, spacing: Spacing) -> None:
    op, geometry = row.op, scene.run.geometry
    values = row.values if width > _WIDTH_FOR_VALUES else None
    height, gap = spacing.of(row, values is not None)
    middle, across = page.y + height / 2, width * len(shown)
    label = shortened(f"{_VERBS[op.kind]} {op.label}" if isinstance(op, Access) else op.name, 21)
    label = f"{op.site.line}: {label}" if scene.with_lines else label
    page.text(LEFT - 8, middle, label, 8.5, ALARM if scene.is_at_fault(op) else INK, "right")
    page.box(LEFT, page.y, across, height, BLANK)
    if scene.is_at_fault(op):
        page.frame(LEFT, page.y, across, height, ALARM, 1.8)
    cells = Cells.at(page, LEFT, page.y, (1, len(shown)), width, height, _STYLE)
    drawn = [(position, thread) for position, thread in enumerate(row.threads.tolist()) if thread in shown]
    for position, thread in drawn:
        edge = FAINT if width > _WIDTH_FOR_BORDERS else None
        cells.stripe(0, thread - shown.start, [palette.fill(geometry, thread)], edge)
        if values is not None:
            cells.label(0, thread - shown.start, fitted(values[position], width, 6.5), 6.5)
    if len(shown) > WARP:
        warps = plural(len(np.unique(row.threads // WARP)), "warp")
        page.text(LEFT + across + 8, middle, warps, 8, MUTED, "left")
    page.y += height
    for position, thread in drawn:
        if row.sources is not None and row.sources[position] >= 0:
            source = thread_of(row.sources[position])
            start, end = (LEFT + (each - shown.start + 0.5) * width for each in (source, thread))
            if source != thread:
                page.line([(start, page.y), (end, page.y + gap)], palette.stroke(geometry, source), 0.7)
    page.y += gap

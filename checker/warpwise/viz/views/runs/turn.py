"""The picture of one warp's way from an input to an output: along rows or down columns, in each array."""

import math
from dataclasses import dataclass

import numpy as np

from warpwise.analysis.accesses import cell_at
from warpwise.analysis.flow import Panel
from warpwise.analysis.lineage.slices import Accesses
from warpwise.analysis.reuse import Tiling, marked_place
from warpwise.analysis.turn import direction, followed_warp, hops_of
from warpwise.diagnostics.wording import plural
from warpwise.hardware import WARP
from warpwise.sim.geometry import thread_of
from warpwise.sim.trace import AccessEvent
from warpwise.viz.painter.cells import Cells
from warpwise.viz.painter.drawing import Colour, Point
from warpwise.viz.painter.legend import Sample, captions, room_above_captions
from warpwise.viz.painter.page import MARGIN, ROOM, Page
from warpwise.viz.painter.palette import ALARM, BLANK, INK, MUTED
from warpwise.viz.painter.text import text_width
from warpwise.viz.views.runs.scene import Scene
from warpwise.viz.views.runs.sheets import AMBER, GUTTER, HEADER, PALE_COPIED, VIOLET, WRONG, Sheet, paler

_GAP, _BADGE, _LINE, _LARGEST_CELL = 20, 20, 17, 26


@dataclass(frozen=True)
class Step:
    """One access by the warp."""

    number: int
    access: Accesses
    colour: Colour

    @property
    def event(self) -> AccessEvent:
        return next(iter(self.access.rows))


def draw_turn(page: Page, scene: Scene) -> None:
    tiling = Tiling(scene)
    warp = followed_warp(scene, tiling)
    hops = hops_of(scene, tiling, warp)
    coloured = zip(hops, (AMBER, VIOLET), strict=False)
    parts = [(part, colour) for hop, colour in coloured for part in (hop.load, hop.store) if part]
    steps = [Step(number, *part) for number, part in enumerate(parts, 1)]
    columns = _columns(tiling, steps)
    if not columns:
        page.paragraph("There is no turn to draw: the kernel uses no array of real numbers.")
        return
    ends = [tiling.slicer.ahead(hops[0].store), tiling.slicer.behind(hops[1].load)] if hops[1:] else []
    sheets = {panel: Sheet(panel, _cells(tiling, panel), only_near=True) for panel, own in columns.items()}

    keys: dict[str, Sample] = {}
    for tile in tiling.tiles:
        if tile.panel in sheets and tile.origins:
            sheets[tile.panel].tint(list(tile.origins), PALE_COPIED)
            keys["copied from the input"] = PALE_COPIED, None
    for panel, sheet in sheets.items():
        if ends and panel in tiling.outputs:
            sheet.tint(ends[0].writing(panel.allocation).cells, paler(AMBER))
            keys[f"where the values of step {1 + bool(hops[0].load)} end up"] = paler(AMBER), None
        if ends and hops[1].load and panel in tiling.inputs:
            sheet.tint(ends[1].reading(panel.allocation).cells, paler(VIOLET))
            keys[f"where the values of step {len(steps) - 1} came from"] = paler(VIOLET), None
        for position, step in enumerate(columns[panel]):
            earlier = columns[panel][0].access.cells if position else np.empty(0, int)
            both = np.intersect1d(step.access.cells, earlier)
            sheet.tint(np.setdiff1d(step.access.cells, both), step.colour)
            sheet.tint_half(both, step.colour)
        if panel.wrong is not None and panel.wrong.any():
            own = [cell for step in columns[panel] for cell in step.access.cells]
            sheet.tint(np.setdiff1d(np.flatnonzero(panel.wrong), own), WRONG)
            sheet.outline(np.flatnonzero(panel.wrong), ALARM, 1)
            keys["wrong"] = WRONG, (ALARM, 1)
    lines = _outline_origin(scene, tiling, sheets)
    if scene.finding and scene.finding.cell:
        keys["at fault"] = BLANK, (ALARM, 2.2)
    remark = "A step is one access by all of the warp's lanes. To follow another warp, use show(…, thread=…)."

    name = f"Warp {thread_of(warp * WARP) // WARP}{scene.of_block}"
    page.paragraph(f"{name} …" if steps else f"{name} stores nothing.", 10, font="bold")
    words = _LINE * max(map(len, columns.values())) + 10
    room = room_above_captions(page, lines, keys, remark) - words - HEADER - _BADGE
    sizes, x, bottom = _cell_sizes(sheets, columns, room), float(MARGIN), page.y
    for (panel, sheet), size in zip(sheets.items(), sizes, strict=True):
        for position, step in enumerate(columns[panel]):
            y = page.y + (position + 0.6) * _LINE
            _badge(page, x + GUTTER + 7, y, step)
            colour = ALARM if scene.is_at_fault(step.event.op) and not scene.wrong else INK
            page.text(x + GUTTER + 19, y, _in_words(step), 9, colour, "left")
        cells = sheet.draw(page, scene, x, page.y + words, size, size)
        _point_out(page, sheet, cells, columns[panel])
        x, bottom = x + _width(sheet, columns[panel], size) + _GAP, max(bottom, cells.ys[-1] + _BADGE)
    page.y = bottom
    captions(page, lines, keys, remark)


def _columns(tiling: Tiling, steps: list[Step]) -> dict[Panel, list[Step]]:
    """An input, a tile and an output, with the steps in each. A marked array comes before any other."""
    columns = {}
    for panels in tiling.inputs, [each.panel for each in tiling.tiles], tiling.outputs:
        own = {panel: [each for each in steps if _is_in(tiling, each, panel)] for panel in panels}
        if own:
            best = max(own, key=lambda panel: (bool(panel.marks), len(own[panel])))
            columns[best] = own[best]
    return columns


def _is_in(tiling: Tiling, step: Step, panel: Panel) -> bool:
    event = step.event
    if event.allocation is not panel.allocation:
        return False
    if panel.block is None:
        return (event.op.kind == "load") == (panel in tiling.inputs)
    return bool(panel.phase <= event.phases[step.access.rows[event][0]] <= panel.lasts_until)


def _cells(tiling: Tiling, panel: Panel) -> np.ndarray:
    """Those of a global array that the block uses. A tile is drawn whole."""
    if panel.block is not None:
        return np.empty(0, int)
    used = tiling.accesses.reading if panel in tiling.inputs else tiling.accesses.writing
    return used(panel.allocation).cells


def _outline_origin(scene: Scene, tiling: Tiling, sheets: dict[Panel, Sheet]) -> dict[str, Sample]:
    """For a marked output: the cells that its value passed through."""
    place = marked_place(scene, tiling.outputs)
    if not place:
        return {}
    stores = tiling.stores.writing(place[0]).at(place[1])
    behind, names = tiling.slicer.behind(stores), []
    for panel, sheet in sheets.items():
        cells = np.unique(behind.reading(panel.allocation).cells).tolist()
        if panel not in tiling.outputs and cells:
            sheet.outline(cells, INK, 2)
            first = cell_at(panel.allocation, cells[0])
            names.append(f"{first} and {plural(len(cells) - 1, 'other')}" if cells[1:] else str(first))
    if not names:
        return {}
    return {f"{cell_at(*place)} got its value from {', by way of '.join(names)}.": (BLANK, (INK, 2))}


def _width(sheet: Sheet, steps: list[Step], size: float) -> float:
    words = max((text_width(_in_words(step), 9) for step in steps), default=text_width(sheet.name, 9))
    return GUTTER + max(sheet.across * size, words) + _BADGE


def _cell_sizes(sheets: dict[Panel, Sheet], columns: dict[Panel, list[Step]], room: float) -> list[float]:
    """The largest that fit. A sheet with fewer cells keeps larger ones, so that its values can be read."""
    for side in range(int(min(room, ROOM)), 0, -4):
        sizes = [min(side / max(each.across, each.down), _LARGEST_CELL) for each in sheets.values()]
        if sum(map(_width, sheets.values(), columns.values(), sizes)) + _GAP * (len(sheets) - 1) <= ROOM:
            return sizes
    return [1.0] * len(sheets)


def _in_words(step: Step) -> str:
    event = step.event
    verb = "reads" if event.op.kind == "load" else "writes"
    return f"{verb} {direction(event.allocation, step.access.cells)} {event.allocation.name[:12]}"


def _badge(page: Page, x: float, y: float, step: Step) -> None:
    page.box(x - 7, y - 7, 14, 14, step.colour, MUTED)
    page.text(x, y + 0.5, str(step.number), 8, font="bold")


def _point_out(page: Page, sheet: Sheet, cells: Cells, steps: list[Step]) -> None:
    """A step's number goes at the end of its row, or else below its first column."""
    taken: list[Point] = []
    for step in steps:
        rows, columns = np.nonzero(sheet.where(step.access.cells))
        if not len(rows):
            continue
        x, y = cells.xs[columns[0] : columns[0] + 2].mean(), cells.ys[-1] + 11
        if len(set(rows)) == 1:
            x, y = cells.xs[-1] + 11, cells.ys[rows[0] : rows[0] + 2].mean()
        x = max([x, *(other[0] + 16 for other in taken if math.dist(other, (x, y)) < 16)])
        taken.append((x, y))
        _badge(page, x, y, step)

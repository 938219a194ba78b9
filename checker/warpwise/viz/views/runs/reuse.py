"""The picture of a tiled kernel: which part of the inputs each round has in shared memory, and its reuse.

Both halves are laid out as a product is by hand: the first input on the left of the output, and the second
above it, so that an output is in line with its row and its column.
"""

import numpy as np

from warpwise.analysis.accesses import cell_at
from warpwise.analysis.flow import Panel
from warpwise.analysis.lineage.slices import Accesses
from warpwise.analysis.reuse import Service, Tile, Tiling, marked_place
from warpwise.diagnostics.wording import plural
from warpwise.viz.painter.cells import Cells
from warpwise.viz.painter.drawing import Colour
from warpwise.viz.painter.legend import Sample, captions, room_above_captions
from warpwise.viz.painter.page import MARGIN, ROOM, Page
from warpwise.viz.painter.palette import ALARM, BLANK, FAINT, IDLE, INK, MUTED
from warpwise.viz.painter.text import text_width
from warpwise.viz.views.runs.scene import Scene
from warpwise.viz.views.runs.sheets import AMBER, COPIED, GUTTER, HEADER, PALE_COPIED, VIOLET, WRONG, Sheet

_HALF, _GAP, _TITLE, _ROUND_LABELS = ROOM / 2 - 10, 14, 24, 14
_WIDEST, _TALLEST = 32, 24
_MAX_ARRAYS = 3  # of each kind

Sheets = dict[Panel, Sheet]


def draw_reuse(page: Page, scene: Scene) -> None:
    tiling = Tiling(scene)
    if not tiling.inputs + tiling.outputs:
        page.paragraph("There is no reuse to draw: the kernel uses no array of real numbers.")
        return
    number = _round_shown(scene, tiling)
    tiles = _in_order(tiling, tiling.rounds[number] if tiling.rounds else [])[:_MAX_ARRAYS]
    staged_first = sorted(
        tiling.inputs, key=lambda it: not any(tile.copied_from(it.allocation) for tile in tiles)
    )
    inputs = {each: Sheet(each, _cells_read(tiling, each)) for each in staged_first[:_MAX_ARRAYS]}
    shared = {each.panel: Sheet(each.panel) for each in tiles}
    written = {each: tiling.stores.writing(each.allocation).cells for each in tiling.outputs[:_MAX_ARRAYS]}
    whole = {each: Sheet(each, cells) for each, cells in written.items()}
    near = {each: Sheet(each, cells, only_near=True) for each, cells in written.items()}

    keys = _tint_rounds(tiling, number, tiles, inputs, shared)
    for panel, cells in written.items():
        if scene.run.geometry.blocks > 1:
            whole[panel].outline(cells, MUTED, 1)
    outputs = [*whole.values(), *near.values()]
    stores, story = _followed(scene, tiling)
    behind = tiling.slicer.behind(stores)
    if any(each.wrong is not None and each.wrong.any() for each in written):
        keys["wrong"] = WRONG, None
        for sheet in outputs:
            sheet.tint(np.flatnonzero(sheet.panel.wrong if sheet.panel.wrong is not None else []), WRONG)
    lines = {}
    if not scene.finding or scene.asked:
        services = [each for tile in tiles if (each := _example(scene, tiling, tile, behind))]
        lines = _tint_services(services, inputs, shared, near)
    _outline(behind, inputs, shared, outputs)
    if story:
        lines[story + _reads(behind, tiles, number)] = BLANK, (INK, 1.5)
    if scene.finding and scene.finding.cell:
        keys["at fault"] = BLANK, (ALARM, 2.2)
    remark = 'To follow another value, or see its round, use show(…, cell="name[i, j]").'
    if scene.run.geometry.blocks > 1:
        remark = f"This is {scene.block_name}, whose outputs have a thin outline. {remark}"

    room = room_above_captions(page, lines, keys, remark) - _TITLE
    titles = _titles(scene, tiling, number)
    for x, title in zip((MARGIN, MARGIN + ROOM - _HALF), titles, strict=True):
        page.text(x, page.y, title, 10, align="left", font="bold", hanging=True)
    page.y += _TITLE
    grids, bottom = _draw_half(page, scene, MARGIN, room, [*inputs.values()], [*whole.values()])
    for panel, sheet in inputs.items():
        _name_rounds(page, tiling, panel, sheet, grids[sheet])
    if tiles:
        _, other = _draw_half(page, scene, MARGIN + ROOM - _HALF, room, [*shared.values()], [*near.values()])
        bottom = max(bottom, other)
        page.line([(MARGIN + ROOM / 2, page.y - _TITLE), (MARGIN + ROOM / 2, bottom)], FAINT, 0.8)
    page.y = bottom
    captions(page, lines, keys, remark)


def _titles(scene: Scene, tiling: Tiling, number: int) -> tuple[str, str]:
    if not tiling.rounds:
        return "Global memory: the block copies nothing to shared memory", ""
    first = f"Global memory: the block copies its inputs in {plural(len(tiling.rounds), 'round')}"
    return first, f"Shared memory in round {number + 1}, and the outputs that it serves"


def _cells_read(tiling: Tiling, panel: Panel) -> np.ndarray:
    return tiling.accesses.reading(panel.allocation).cells


def _round_shown(scene: Scene, tiling: Tiling) -> int:
    """The one that has the marked cell, or else the first."""
    place = marked_place(scene, tiling.inputs)
    for number, tiles in enumerate(tiling.rounds):
        if any(tile.panel.marks or place in tile.origins.values() for tile in tiles):
            return number
    return 0


def _in_order(tiling: Tiling, tiles: list[Tile]) -> list[Tile]:
    """As their inputs are."""
    return sorted(tiles, key=lambda tile: [not tile.copied_from(each.allocation) for each in tiling.inputs])


def _tint_rounds(
    tiling: Tiling, shown: int, tiles: list[Tile], inputs: Sheets, shared: Sheets
) -> dict[str, Sample]:
    for number in sorted(range(len(tiling.rounds)), key=lambda each: each == shown):
        for panel, sheet in inputs.items():
            cells = [cell for tile in tiling.rounds[number] for cell in tile.copied_from(panel.allocation)]
            sheet.tint(cells, COPIED if number == shown else PALE_COPIED)
            sheet.outline(cells, MUTED, 0.8)
    keys: dict[str, Sample] = {f"copied in round {shown + 1}": (COPIED, None)} if tiles else {}
    if len(tiling.rounds) > 1:
        keys["in another round"] = PALE_COPIED, None
    for tile in tiles:
        shared[tile.panel].tint(list(tile.origins), COPIED)
        if tile.panel.known.sum() > len(tile.origins):
            keys["in a tile: not copied from an input"] = IDLE, None
        if not tile.panel.known[shared[tile.panel].numbers].all():
            keys["holds no value"] = BLANK, None
    return keys


def _followed(scene: Scene, tiling: Tiling) -> tuple[Accesses, str]:
    """The stores whose ingredients are outlined: that of the marked cell, or else all of one thread's."""
    stores, place = tiling.stores, marked_place(scene, tiling.outputs)
    is_chosen = scene.finding and not scene.asked and scene.threads != scene.finding.threads
    if place and not is_chosen:
        own = stores.writing(place[0]).at(place[1])
        return own, f"{cell_at(*place)} is made" if own else ""
    writers = np.unique(stores.threads).tolist()
    if not writers:
        return stores, ""
    # The first thread would be at an array's edge.
    thread = next((each for each in scene.threads if each in writers), writers[len(writers) * 2 // 3])
    own, name = stores.by(thread), scene.run.geometry.thread_name(thread)
    return own, f"{name.capitalize()} makes {plural(len(np.unique(own.cells)), 'output')}"


def _reads(behind: Accesses, tiles: list[Tile], number: int) -> str:
    count = sum(len(np.unique(_cells_used(behind, tile.panel))) for tile in tiles)
    in_tiles = f". It reads {count} cells of the tiles in round {number + 1}" if tiles else ""
    return f" from the outlined cells{in_tiles}."


def _cells_used(behind: Accesses, tile: Panel) -> np.ndarray:
    return behind.writing(tile.allocation, phase=tile.phase).cells


def _outline(behind: Accesses, inputs: Sheets, shared: Sheets, outputs: list[Sheet]) -> None:
    for panel, sheet in inputs.items():
        sheet.outline(behind.reading(panel.allocation).cells)
    for panel, sheet in shared.items():
        sheet.outline(_cells_used(behind, panel))
    for sheet in outputs:
        sheet.outline(behind.writing(sheet.panel.allocation).cells)


def _example(scene: Scene, tiling: Tiling, tile: Tile, behind: Accesses) -> Service | None:
    """For the value that is asked about, or else for one that the followed thread uses."""
    asked = marked_place(scene, [*tiling.inputs, tile.panel])
    cells = [
        cell for cell, origin in tile.origins.items() if asked in (origin, (tile.panel.allocation, cell))
    ]
    cells = cells or sorted(tile.origins.keys() & set(_cells_used(behind, tile.panel).tolist()))
    return tiling.service(tile, cells[len(cells) // 3]) if cells else None


def _tint_services(
    services: list[Service], inputs: Sheets, shared: Sheets, outputs: Sheets
) -> dict[str, Sample]:
    lines: dict[str, Sample] = {}
    colours: tuple[Colour, ...] = AMBER, VIOLET
    for service, colour in zip(services, colours, strict=False):
        source, cell = service.tile.origins[service.cell]
        shared[service.tile.panel].tint(service.cell, colour)
        for panel, sheet in inputs.items():
            sheet.tint([cell] if panel.allocation is source else [], colour)
        for panel, sheet in outputs.items():
            cells = service.outputs[panel.allocation]
            earlier = services[0].outputs[panel.allocation] if lines else np.empty(0, int)
            both = np.intersect1d(cells, earlier)
            sheet.tint(np.setdiff1d(cells, both), colour)
            sheet.tint_half(both, colour)
        served = plural(sum(map(len, service.outputs.values())), "output")
        story = f"One copy of {cell_at(source, cell)} is read by {plural(service.readers, 'thread')}"
        lines[f"{story}, and goes into {served}."] = colour, None
    return lines


def _draw_half(
    page: Page, scene: Scene, x: float, room: float, sources: list[Sheet], outputs: list[Sheet]
) -> tuple[dict[Sheet, Cells], float]:
    """Returns the cells of each sheet, and the bottom of the lowest."""
    beside = sources[0] if len(sources) > 1 and outputs else None
    stacked = [each for each in sources + outputs if each is not beside]
    rows = [each.down for each in stacked]
    level = len(stacked) - len(outputs)  # where the first output is in the stack
    if beside:
        rows[level] = max(rows[level], beside.down)
    across = max(each.across for each in stacked) + (beside.across if beside else 0)
    wide = min((_HALF - 2 * GUTTER - _GAP - _ROUND_LABELS) / across, _WIDEST)
    tall = min((room - len(rows) * (HEADER + _GAP) + _GAP - _ROUND_LABELS) / sum(rows), wide, _TALLEST)
    wide = min(wide, 2 * tall)
    right, y, grids = x + (GUTTER + beside.across * wide + _GAP if beside else 0), page.y, {}
    for position, (sheet, count) in enumerate(zip(stacked, rows, strict=True)):
        if beside and position == level:
            grids[beside] = beside.draw(page, scene, x, y, wide, tall)
        grids[sheet] = sheet.draw(page, scene, right, y, wide, tall)
        y += HEADER + count * tall + _GAP
    return grids, y - _GAP + _ROUND_LABELS


def _name_rounds(page: Page, tiling: Tiling, panel: Panel, sheet: Sheet, cells: Cells) -> None:
    """Below the array if the rounds take its columns in turn, and on its right if they take its rows."""
    spans = {}
    for number, tiles in enumerate(tiling.rounds, 1):
        copied = [cell for tile in tiles for cell in tile.copied_from(panel.allocation)]
        rows, columns = np.nonzero(sheet.where(copied))
        if len(rows):
            spans[number] = (
                cells.xs[[columns.min(), columns.max() + 1]],
                cells.ys[[rows.min(), rows.max() + 1]],
            )
    for axis in (0, 1) if len(spans) > 1 else ():
        starts, stops = np.array([each[axis] for each in spans.values()]).T
        if (starts[1:] >= stops[:-1]).all():
            for number, start, stop in zip(spans, starts, stops, strict=True):
                text = next(
                    (it for it in (f"round {number}", str(number)) if text_width(it, 7.5) + 2 < stop - start),
                    "",
                )
                middle = (start + stop) / 2
                at = (middle, cells.ys[-1] + 9) if axis == 0 else (cells.xs[-1] + 9, middle)
                page.text(*at, text, 7.5, MUTED, upward=axis == 1 and " " in text)
            return

"""The picture of how a kernel really laid out its shared tiles, beside how the goal does.

A kernel that has none is drawn by where its outputs come from.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from warpwise.analysis.accesses import locate
from warpwise.analysis.tiles import Tile, tiles_of
from warpwise.diagnostics.wording import plural
from warpwise.hardware import BANK_ROW, WARP
from warpwise.staging.actions import Action
from warpwise.staging.threads import Agent
from warpwise.viz.painter.fits import Row
from warpwise.viz.painter.grids import Grid, window
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import MUTED
from warpwise.viz.painter.tables import draw_first_that_fits
from warpwise.viz.views.runs.arrays import ASK_FOR_THE_REST
from warpwise.viz.views.runs.fragments import comparison_of_products, draw_first_difference
from warpwise.viz.views.runs.scene import Scene
from warpwise.viz.views.runs.sources import draw_sources, draw_wrong_sources
from warpwise.viz.views.runs.spread import draw_spread
from warpwise.viz.views.runs.strays import draw_stray
from warpwise.viz.views.tile_grids import Placement, key_to, sides_of, without_addresses

MOST_TILES = 2
_LINES = 16, 8, 4  # how many of a tile's lines to draw: the first number that fits
_KEY_HEIGHT = 76


def draw_tiles(page: Page, scene: Scene) -> None:
    if not scene.asked and draw_stray(page, scene):
        return
    tiles = tiles_of(scene)
    if scene.finding and scene.goal and _draw_difference(page, scene, tiles):
        return
    if not tiles:
        if not draw_sources(page, scene):
            memory = f"The shared memory of {scene.block_name}"
            page.paragraph(f'{memory} holds no tile of a global array. Try view="flow".')
        return
    ranked = sorted(tiles.values(), key=lambda tile: _asked_place(scene, tile) is None)
    if not scene.with_lines and not ranked[0].is_prescribed:  # Its layout is for the student to find.
        draw_spread(page, ranked[0], _placement(ranked[0]), _reader_name(scene, ranked[0]))
    else:
        _draw_alone(page, scene, ranked)


def _draw_difference(page: Page, scene: Scene, tiles: dict[tuple[int, int], Tile]) -> bool:
    """What first goes wrong on the data's way: a tile, a fragment, or else an output."""
    assert scene.goal and scene.finding
    goals = tiles_of(scene.goal)
    for key, tile in tiles.items():
        goal = goals.get(key)
        if goal and goal.is_prescribed and tile.corner == goal.corner and tile.misplaced(goal) is not None:
            _draw_beside_goal(page, scene, tile, goal)
            return True
    if scene.finding.kind == "rule" or (scene.asked and tiles):
        return False
    if not any(each.action is Action.PRODUCT for each in scene.goal.run.instructions):
        return draw_wrong_sources(page, scene)
    if draw_first_difference(page, scene):
        return True
    page.paragraph(comparison_of_products(scene))
    return False


def _placement(tile: Tile) -> Placement:
    name = f"`{tile.array.name}`" if len(tile.array.shape) > 1 else f"`{tile.array.name}` in rows of {WARP}"
    return Placement(name, tile.places, tile.itemsize, tile.corner, tile.writer.access.allocation.base)


def _shared_name(tile: Tile) -> str:
    return f"`{tile.writer.access.allocation.name}`"


def _reader_name(scene: Scene, tile: Tile) -> str:
    if tile.reader is None:
        return ""
    op = tile.reader.access.op
    name = f"the first `{op.issue.name}`" if op.issue else "the first shared load"
    return f"{name} of warp {scene.team(WARP).start // WARP}" if op.agent is Agent.THREAD else name


def _described(scene: Scene, tile: Tile) -> str:
    writer = tile.writer.access.op
    way = "on its way to" if tile.is_result else "as first filled from"
    text = f"Shared {_shared_name(tile)}{scene.of_block}, {way} {_placement(tile).name}, is written by "
    text += f"`{writer.issue.name}`" if writer.issue else "ordinary stores"
    text += f" on line {writer.site.line}." if scene.with_lines else "."
    return text


def _asked_place(scene: Scene, tile: Tile) -> list[int] | None:
    """The row and column in the tile of the cell that is asked about, in its global or its shared array."""
    shared = tile.writer.access.allocation
    place = scene.asked and locate(scene.asked, [tile.array, shared])
    if not place:
        return None
    array, number = place
    if array is shared:
        found = np.argwhere(tile.places == number * shared.dtype.itemsize)
        return found[0].tolist() if len(found) else None
    at = np.subtract(divmod(number, array.shape[-1] if len(array.shape) > 1 else WARP), tile.corner)
    return np.clip(at, 0, np.subtract(tile.places.shape, 1)).tolist()


def _sides(scene: Scene, tile: Tile, lines: int) -> list[Grid]:
    whole = _placement(tile)
    if tile.reader:
        whole = replace(whole, outlined=np.isin(tile.places, tile.reader.places))
    logical, physical = sides_of(_part(whole, _asked_place(scene, tile) or [0, 0], lines))
    sides = [logical, replace(physical, title=f"Physical: the cells in {_shared_name(tile)}")]
    return sides if scene.with_lines else without_addresses(sides)


def _draw_alone(page: Page, scene: Scene, tiles: list[Tile]) -> None:
    remark = f"Outlined: what {_reader_name(scene, tiles[0])} reads." if tiles[0].reader else ""
    page.paragraph(f"{_described(scene, tiles[0])} {remark}")

    def choices() -> Iterator[list[Row]]:
        """Each tile beside its memory, or else one above it."""
        for lines in _LINES[:2]:
            yield [_sides(scene, tile, lines) for tile in tiles[:MOST_TILES]]
        for lines in _LINES:
            logical, physical = _sides(scene, tiles[0], lines)
            yield [[logical, physical]]
            yield [[logical], [physical]]
        # A line of memory may have too many cells to label, as when it holds single bytes.
        yield [[logical]]

    drawn = [grid for row in draw_first_that_fits(page, choices(), below=_KEY_HEIGHT) for grid in row if grid]
    shown = tiles[: max(len(drawn) // 2, 1)]
    left_out = [f"{plural(len(tiles) - len(shown), 'other tile')}"] if len(shown) < len(tiles) else []
    for tile, grid in zip(shown, drawn[::2], strict=True):
        if (lines := tile.places.shape[_placement(tile).runs_down]) > len(grid.cells):
            kind = "columns" if _placement(tile).runs_down else "rows"
            left_out.append(f"{lines - len(grid.cells)} more {kind} of {_placement(tile).name}")
            if len(shown) > 1:
                left_out[-1] += f" in {_shared_name(tile)}"
    remark = f" Left out: {', '.join(left_out)}. {ASK_FOR_THE_REST}" if left_out else ""
    page.y += 10
    page.paragraph(key_to(drawn) + remark, 8.5, MUTED)


def _draw_beside_goal(page: Page, scene: Scene, tile: Tile, goal: Tile) -> None:
    marked = tile.misplaced(goal)
    assert marked is not None
    at = _asked_place(scene, tile) or (np.argwhere(marked)[0].tolist() if marked.any() else [0, 0])
    remark = f"{plural(int(marked.sum()), 'cell')} of it would lie elsewhere in the goal."
    page.paragraph(f"{_described(scene, tile)} {remark}")

    def choices() -> Iterator[list[Row]]:
        for lines in _LINES:
            mine, theirs = (
                _part(replace(_placement(tile), marked=marked), at, lines),
                _part(_placement(goal), at, lines),
            )
            _, yours = sides_of(mine, box_bytes=theirs.box_bytes)
            _, wanted = without_addresses(sides_of(theirs, box_bytes=mine.box_bytes))
            yours, wanted = replace(yours, title="Yours: the cells stored"), replace(wanted, title="The goal")
            yield [[yours, wanted]]
            yield [[yours], [wanted]]

    draw_first_that_fits(page, choices(), below=_KEY_HEIGHT)
    page.y += 10
    remark = (
        f"A row of memory is {BANK_ROW} bytes, and B is a bank. 3,8–15 stands for the cells [3, 8:16] of "
    )
    remark += f"{_placement(tile).name}. A thick crimson frame marks what lies elsewhere in the goal. "
    page.paragraph(
        f"{remark}Grey memory holds nothing of the part that is drawn. {ASK_FOR_THE_REST}", 8.5, MUTED
    )


def _part(placement: Placement, at: list[int], lines: int) -> Placement:
    """That many lines around `at`, each at most once round the banks, the way that memory runs."""
    rows, columns = placement.places.shape
    along = BANK_ROW // placement.itemsize
    most_rows, most_columns = (along, lines) if placement.runs_down else (lines, along)
    down = window(rows, most_rows, min(at[0], rows - 1))
    return placement.cropped(down, window(columns, most_columns, min(at[1], columns - 1)))

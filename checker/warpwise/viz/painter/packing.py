"""Packs grids of a given scale tightly. What they hold never moves them, so a film is steady."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from warpwise.viz.painter.cells import Cells, Style
from warpwise.viz.painter.drawing import Pen
from warpwise.viz.painter.page import MARGIN, RIGHT, ROOM, Page
from warpwise.viz.painter.palette import ALARM, BLANK, FAINT, INK, MUTED
from warpwise.viz.painter.text import text_width

_STYLE = Style(index_size=6.5, above=6.5, beside=4, row_room=10)
_GUTTER = 28  # for the indices of rows
_TITLE, _INDICES = 16, 10  # the heights of a grid's title, and of its columns' indices
_GAP = 6
_TITLE_SIZE = 8.5
LABEL_SIZE, SMALLEST_LABEL = 6.5, 5
_LEADING = 9.5


@dataclass(frozen=True)
class Scale:
    """The size of a cell, and how many lines of text it holds."""

    width: float
    height: float
    lines: int = 0


@dataclass(frozen=True)
class Footprint:
    """All that decides how much room a grid takes."""

    title: str
    rows: int
    columns: int
    scale: Scale
    has_column_names: bool = True

    @property
    def head(self) -> float:
        return _TITLE + _INDICES if self.has_column_names else _TITLE

    @functools.cached_property
    def width(self) -> float:
        return _GUTTER + max(self.columns * self.scale.width, text_width(self.title, _TITLE_SIZE))

    @property
    def height(self) -> float:
        return self.head + self.rows * self.scale.height + _GAP


@dataclass(frozen=True)
class ScaledGrid:
    """Its arrays and its labels are indexed by row and column."""

    title: str
    scale: Scale
    fills: np.ndarray
    present: np.ndarray
    row_names: Sequence[str] = ()
    column_names: Sequence[str] = ()
    labels: dict[tuple[int, int], tuple[str, ...]] = field(default_factory=dict)
    frames: Sequence[tuple[np.ndarray, Pen]] = ()
    regions: np.ndarray | None = None  # lines part cells that differ here, and bound those that are not 0
    patch: tuple[int, int] = (1, 1)  # so many rows and columns share a label, and `labels` counts in patches

    @property
    def footprint(self) -> Footprint:
        rows, columns = self.present.shape
        return Footprint(self.title, rows, columns, self.scale, bool(self.column_names))


def fits(footprints: Sequence[Footprint], height: float) -> bool:
    return all(each.width <= ROOM for each in footprints) and height_of(footprints) <= height


def height_of(footprints: Sequence[Footprint]) -> float:
    placed = zip(footprints, _corners(footprints), strict=True)
    return max((y + each.height for each, (_, y) in placed), default=0)


def draw_packed(page: Page, grids: list[ScaledGrid]) -> None:
    footprints = [grid.footprint for grid in grids]
    for grid, room, (x, y) in zip(grids, footprints, _corners(footprints), strict=True):
        page.text(x + _GUTTER, page.y + y + 7, grid.title, _TITLE_SIZE, align="left")
        left, top, scale = x + _GUTTER, page.y + y + room.head, grid.scale
        _paint(Cells.at(page, left, top, grid.present.shape, scale.width, scale.height, _STYLE), grid)
    page.y += height_of(footprints)


def _corners(footprints: Sequence[Footprint]) -> list[tuple[float, float]]:
    """The top left corner of each, by skyline packing: each in turn goes as high as it can, then left."""
    corners = []
    taken: list[tuple[float, float, float]] = []  # the left, the right and the bottom of each so far
    for each in footprints:
        width = each.width + _GAP
        lefts = [MARGIN, *(right for _, right, _ in taken if right + each.width <= RIGHT)]
        y, x = min((_skyline(taken, left, left + width), left) for left in lefts)
        corners.append((x, y))
        taken.append((x, x + width, y + each.height))
    return corners


def _skyline(taken: list[tuple[float, float, float]], start: float, stop: float) -> float:
    """How far down the page is filled, between these two places."""
    return max((bottom for left, right, bottom in taken if left < stop and start < right), default=0)


def _paint(cells: Cells, grid: ScaledGrid) -> None:
    scale = grid.scale
    cells.fill(np.where(grid.present[..., None], grid.fills, BLANK))
    is_ruled = min(scale.width, scale.height) >= 7 and grid.patch == (1, 1)  # A line must not cross a label.
    rule = cells.outline_each if is_ruled else cells.borders
    rule(grid.present, FAINT, 0.5)
    down, across = grid.patch
    patches = Cells(cells.page, cells.xs[::across], cells.ys[::down], _STYLE)
    if grid.patch != (1, 1):
        patches.outline_each(grid.present[::down, ::across], MUTED, 0.6)
    if grid.regions is not None:
        cells.borders(grid.regions, INK, 1.1)
    for chosen, (colour, thickness) in grid.frames:
        if scale.lines:
            is_cramped = scale.height < 12.5 * scale.lines  # A thick frame would cover the text.
            cells.outline_each(chosen, colour, 0.55 * thickness if is_cramped else thickness)
        else:
            cells.borders(chosen, colour, thickness if colour == ALARM else 0.6 * thickness)
    for (row, column), lines in grid.labels.items():
        ink = BLANK if grid.fills[row * down, column * across].max() < 0.5 else INK
        for number, line in enumerate(lines):
            size = LABEL_SIZE if number == 0 else LABEL_SIZE + 0.5
            while size > SMALLEST_LABEL and text_width(line, size) > across * scale.width - 3:
                size -= 0.5
            patches.label(row, column, line, size, ink, down=(number - (len(lines) - 1) / 2) * _LEADING)
    if grid.column_names:
        room = text_width(grid.column_names[-1], _STYLE.index_size) + 8
        cells.name_columns(lambda column: grid.column_names[column], room)
    if grid.row_names:
        cells.name_rows(lambda row: grid.row_names[row])

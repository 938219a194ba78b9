"""Draws an array as a plain matrix, on which a view tints and outlines the cells that make its point."""

import math

import numpy as np
from numpy.typing import ArrayLike

from warpwise.analysis.accesses import among
from warpwise.analysis.flow import Panel
from warpwise.hardware import WARP
from warpwise.viz.painter.cells import Cells, Style
from warpwise.viz.painter.drawing import Colour
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import ALARM, BLANK, FAINT, IDLE, INK, MUTED, shades
from warpwise.viz.painter.text import fitted, shortened, text_width
from warpwise.viz.views.runs.panels import around, place_of
from warpwise.viz.views.runs.scene import Scene

GUTTER, HEADER = 20, 30  # for the rows' indices; for the name and the columns' indices
MAX_SIDE = 80
AMBER: Colour = (1.0, 0.7, 0.2)
VIOLET: Colour = (0.7, 0.5, 0.95)
WRONG: Colour = (1.0, 0.84, 0.86)
COPIED, PALE_COPIED = map(tuple, shades(np.array([0.48, 0.18])))
_STYLE = Style(index_size=6.5, above=7, beside=4, row_room=14, stamped=False)
_VALUE_SIZES, _LEAST_LINED = (8, 7, 6), 7


class Sheet:
    """Of a large array it has the part around the cells `near`, and around any that is marked."""

    def __init__(self, panel: Panel, near: ArrayLike = (), only_near: bool = False) -> None:
        shape, used, near = panel.allocation.shape, panel.used, np.asarray(near, int)
        self.panel, self.name = panel, shortened(panel.allocation.name, 12)
        self.columns = shape[-1] if len(shape) > 1 or used[0] <= 1.5 * WARP else WARP
        extents = used[0] * math.prod(shape[1:-1]), used[-1]
        if len(shape) == 1:
            extents = math.ceil(used[0] / self.columns), min(self.columns, used[0])
        marks = [place_of(index, shape, self.columns) for index in panel.marks]
        self.rows_shown, self.columns_shown = (
            _window(np.divmod(near, self.columns)[axis], [each[axis] for each in marks], extent, only_near)
            for axis, extent in enumerate(extents)
        )
        self.is_cut = len(self.rows_shown) < extents[0] or len(self.columns_shown) < extents[1]
        rows, columns = np.meshgrid(self.rows_shown, self.columns_shown, indexing="ij")
        numbers = rows * self.columns + columns
        inside = (rows >= 0) & among(columns, range(self.columns)) & (numbers < panel.allocation.size)
        self.numbers = np.where(inside, numbers, -1)
        self.down, self.across = numbers.shape
        self._known = panel.known[self.numbers] & inside
        self._colours = np.where(self._known[..., None], IDLE, BLANK)
        self._halves = np.full(self._colours.shape, np.nan)
        self._outlines: list[tuple[np.ndarray, Colour, float]] = []

    def where(self, cells: ArrayLike) -> np.ndarray:
        return np.isin(self.numbers, cells)

    def tint(self, cells: ArrayLike, colour: Colour) -> None:
        self._colours[self.where(cells)] = colour

    def tint_half(self, cells: ArrayLike, colour: Colour) -> None:
        """For cells that have two parts to play."""
        self._halves[self.where(cells)] = colour

    def outline(self, cells: ArrayLike, colour: Colour = INK, thickness: float = 1.5) -> None:
        self._outlines.append((self.where(cells), colour, thickness))

    def draw(self, page: Page, scene: Scene, x: float, y: float, wide: float, tall: float) -> Cells:
        """With its name at (x, y), and cells of this size."""
        shape = self.panel.allocation.shape
        page.text(x + GUTTER, y + 7, self.name, 9, align="left", font="bold")
        if self.is_cut:
            page.text(x + GUTTER + text_width(self.name, 9, "bold") + 6, y + 8, "part", 7, MUTED, "left")
        cells = Cells.at(page, x + GUTTER, y + HEADER, self.numbers.shape, wide, tall, _STYLE)
        cells.fill(self._colours)
        for row, column in np.argwhere(~np.isnan(self._halves[..., 0])).tolist():
            colour = tuple(self._halves[row, column])
            page.box(cells.xs[column] + wide / 2, cells.ys[row], wide / 2, tall, colour, colour)
        if min(wide, tall) >= _LEAST_LINED:
            cells.outline_each(self.numbers >= 0, FAINT, 0.3)
        cells.borders(self.numbers >= 0, FAINT, 0.8)
        for chosen, colour, thickness in self._outlines:
            cells.borders(chosen, colour, thickness)
        self._write_values(cells, wide, tall)
        cells.name_columns(str, room=20, first=self.columns_shown.start)
        if len(shape) > 1 or self.down > 1:
            cells.name_rows(lambda row: str(row * (1 if shape[1:] else self.columns)), self.rows_shown.start)
        for index in self.panel.marks:
            row, column = place_of(index, shape, self.columns)
            if row in self.rows_shown and column in self.columns_shown:
                colour = INK if scene.asked and scene.asked.index == index else ALARM
                spot = row - self.rows_shown.start, column - self.columns_shown.start
                cells.frame(*spot, colour, 2.8, grow=1)
        return cells

    def _write_values(self, cells: Cells, wide: float, tall: float) -> None:
        """All of them in full, or else none."""
        panel, numbers = self.panel, self.numbers[self._known].tolist()
        texts = ["?" if panel.poison[each] else fitted(panel.values[each], 60, 7) for each in numbers]
        widest = max((text_width(text, 1) for text in texts), default=0)
        if size := next((it for it in _VALUE_SIZES if widest * it <= wide - 3 and 1.8 * it <= tall), None):
            for (row, column), text in zip(np.argwhere(self._known).tolist(), texts, strict=True):
                cells.label(row, column, text, size)


def _window(near: np.ndarray, marks: list[int], extent: int, only_near: bool) -> range:
    """The part of an axis to draw."""
    wanted = [*near.tolist(), *marks] or [0]
    low, high = min(wanted), max(wanted) + 1
    is_outside = not all(0 <= each < extent for each in marks)
    centre = min((low + high) // 2, low + MAX_SIDE // 2)
    if marks and (is_outside or high - low > MAX_SIDE):
        centre = marks[0]
    shown = around(centre, extent, MAX_SIDE)
    narrowed = range(max(shown.start, low), min(shown.stop, high))
    return narrowed if only_near and near.size and narrowed else shown


def paler(colour: Colour, strength: float = 0.35) -> Colour:
    red, green, blue = (1 - strength * (1 - each) for each in colour)
    return red, green, blue

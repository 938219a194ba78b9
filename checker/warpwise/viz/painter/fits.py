"""Measures a table of grids, and finds the cells, labels and font with which it fits a given height."""

import bisect
import itertools
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from warpwise.diagnostics.errors import BadOption
from warpwise.viz.painter.cells import Style
from warpwise.viz.painter.drawing import PIXELS_PER_POINT
from warpwise.viz.painter.grids import FOLD, Detail, Grid
from warpwise.viz.painter.page import ROOM, Page, quoted
from warpwise.viz.painter.text import BOLD_CHAR_WIDTH, text_width

MOST_LABELS = 2**14
STYLE = Style(index_size=7, above=9, beside=5, row_room=13)
TITLE_SIZE, TITLE_LEADING, GAP = 9.5, 18, 26
ABOVE, INDICES, BELOW = 10, 16, 6  # heights in a row of grids
READABLE = 7  # A larger font is not worth a tall page. With labels insisted on, the page widens at this one.
_TITLE_CHAR_WIDTH = TITLE_SIZE * BOLD_CHAR_WIDTH
_FONT_SIZES = (9, 8, 7, 6.5, 6)
_LONGEST_SIDE = 5000
_WIDEST_CELL = 76
_WIDEST_TITLE = 260
_LEAST_HEIGHT = 80  # of a table's cells together

Row = Sequence[Grid | None]  # None leaves a place empty


class Table:
    """Rows of grids, which line up in columns. The arrays have an entry for each column."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.grids = [grid for row in rows for grid in row if grid]
        self.can_be_labelled = all(grid.cells.size <= MOST_LABELS for grid in self.grids)
        self.depths = [max(len(grid.cells) for grid in row if grid) for row in rows]  # in cells
        columns = ([grid for grid in column if grid] for column in itertools.zip_longest(*rows))
        needs = [np.max([_needs(grid) for grid in column], axis=0) for column in columns]
        self.gutters, self.titles, self.cells = np.transpose(needs)
        step = _WIDEST_CELL / 2**24  # Bisection finds the widest cell that the page has room for.
        self.widest = step * bisect.bisect(range(1, 2**24), float(ROOM), key=lambda n: self.width(n * step))

    def rooms(self, cell_width: float) -> np.ndarray:
        """How wide each column is, without its gutter."""
        return np.maximum(self.titles, cell_width * self.cells)

    def width(self, cell_width: float) -> float:
        return sum((self.gutters + self.rooms(cell_width) + GAP).tolist()) - GAP

    def titles_of(self, row: Row, cell_width: float) -> list[list[str]]:
        """The lines of each grid's title."""
        rooms = self.rooms(cell_width)
        return [_title(grid, room) if grid else [] for grid, room in zip(row, rooms, strict=False)]

    def height_of_titles(self, cell_width: float) -> float:
        """With the indices, and the space between the rows."""
        lines = sum(max(map(len, self.titles_of(row, cell_width))) for row in self.rows)
        return TITLE_LEADING * lines + (ABOVE + INDICES + BELOW) * len(self.rows)


def _needs(grid: Grid) -> tuple[float, float, int]:
    """The width of a gutter for the names of its rows, that of its title, and how many cells wide it is."""
    rows, columns = grid.cells.shape
    names = map(grid.row_name, range(rows)[-FOLD:])  # The last rows have the longest names.
    gutter = max(text_width(name, STYLE.index_size) for name in names) + 7
    return gutter, min((len(grid.title) + 2) * _TITLE_CHAR_WIDTH, _WIDEST_TITLE), columns


@dataclass(frozen=True)
class Fit:
    """One way to draw a table."""

    table: Table
    width: float  # of a cell
    detail: Detail = Detail.COLOUR
    size: float = 0  # of the font
    in_one_line: bool = False  # the lines of a label stand side by side
    tallest_cell: float = _WIDEST_CELL  # of those without labels

    @property
    def leading(self) -> float:  # from one line of a label to the next
        return self.size * PIXELS_PER_POINT * 1.1

    def lines_of(self, label: str) -> list[str]:
        return [label.replace("\n", " ")] if self.in_one_line else label.split("\n")

    def cell_height(self, row: int) -> float:
        depth = self.table.depths[row]
        if self.detail is Detail.COLOUR:  # Square, but taller if the grid is a sliver, and never too tall.
            return min(max(self.width, min(16, 160 / depth)), self.tallest_cell)
        labels = {
            text for grid in self.table.rows[row] if grid for text in grid.labels_at(self.detail).values()
        }
        padding = 4 if depth > 24 else self.size - 1
        return max(len(self.lines_of(label)) for label in labels) * self.leading + padding

    def height(self) -> float:
        cells = sum(self.cell_height(row) * depth for row, depth in enumerate(self.table.depths))
        return cells + self.table.height_of_titles(self.width)

    def merit(self) -> tuple[float, ...]:
        """First that it fits the page, then how much it says, then how well that can be read."""
        overflow = max(0, round(self.table.width(self.width) - ROOM))
        legibility = min(self.width, 3) if self.detail is Detail.COLOUR else min(self.size, READABLE)
        return -overflow, self.detail, legibility


def best_fit(page: Page, table: Table, room: float, largest_font: float = _FONT_SIZES[0]) -> Fit:
    """The most detail that there is room for, in the largest font. The last resort is colour alone."""
    if page.labels not in (None, True, False):
        raise BadOption(f"labels must be True, False or None, not {page.labels!r}")
    if page.labels:
        return _fully_labelled(table)
    if page.labels is None:
        for fit in labelled_fits(table):
            if fit.size <= largest_font and fit.height() <= room:
                return fit
    for_cells = max(room - table.height_of_titles(0), _LEAST_HEIGHT)
    tallest = for_cells / sum(table.depths)
    width = max(min(table.widest, max(tallest, 3), 20), 1e-6)  # Titles alone may fill the page.
    return Fit(table, width, tallest_cell=tallest)


def labelled_fits(table: Table) -> Iterator[Fit]:
    """Those that are no wider than the page, the best first."""
    if not table.can_be_labelled:
        return
    for detail in Detail.FULL, Detail.RUNS, Detail.BRIEF:
        longest = {one_line: _longest_lines(table, detail, one_line) for one_line in (False, True)}
        for size, in_one_line in itertools.product(_FONT_SIZES, longest):
            if (needed := _needed_width(longest[in_one_line], size)) <= table.widest:
                yield Fit(table, _cell_width(table, needed), detail, size, in_one_line)


def _fully_labelled(table: Table) -> Fit:
    """The page widens, if it has to."""
    if not table.can_be_labelled:
        raise BadOption(f"only a grid of up to {MOST_LABELS:,} cells can be labelled")
    longest = _longest_lines(table, Detail.FULL, in_one_line=False)
    size = next(
        each for each in _FONT_SIZES if _needed_width(longest, each) <= table.widest or each == READABLE
    )
    fit = Fit(table, _cell_width(table, _needed_width(longest, size)), Detail.FULL, size)
    if max(table.width(fit.width), fit.height()) > _LONGEST_SIDE:
        raise BadOption("with labels, this picture would be too large to draw")
    return fit


def _longest_lines(table: Table, detail: Detail, in_one_line: bool) -> list[tuple[float, int]]:
    """For each grid: its longest line, in pixels for each point of font size, and the cells that share it."""
    longest = []
    for grid in table.grids:
        labels = set(grid.labels_at(detail).values())
        lines = (
            {label.replace("\n", " ") for label in labels} if in_one_line else "\n".join(labels).split("\n")
        )
        longest.append((max(text_width(line, 1) for line in set(lines)), grid.run_at(detail)))
    return longest


def _needed_width(longest: list[tuple[float, int]], size: float) -> float:
    """Of a cell, with some room on each side of its label."""
    return max(((line + 0.9) * size - 2) / run for line, run in longest)


def _cell_width(table: Table, needed: float) -> float:
    comfortable = max(needed + 6, 30)
    return min(max(table.widest, needed), comfortable)


def _title(grid: Grid, room: float) -> list[str]:
    return textwrap.wrap(quoted(grid.title), int(room / _TITLE_CHAR_WIDTH), max_lines=3, placeholder="…")

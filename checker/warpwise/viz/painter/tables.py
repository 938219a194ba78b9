"""Puts grids on a page in rows and columns, with the largest cells and the fullest labels that fit."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from warpwise.viz.painter.cells import Cells
from warpwise.viz.painter.fits import (
    ABOVE,
    BELOW,
    GAP,
    INDICES,
    MOST_LABELS,
    READABLE,
    STYLE,
    TITLE_LEADING,
    TITLE_SIZE,
    Fit,
    Row,
    Table,
    best_fit,
    labelled_fits,
)
from warpwise.viz.painter.grids import Detail, Grid
from warpwise.viz.painter.page import MARGIN, SCREEN_HEIGHT, Page
from warpwise.viz.painter.palette import ALARM, BLANK, INK, MUTED
from warpwise.viz.painter.text import text_width

KEY_HEIGHT = 85  # of a legend with two lines of remarks, and the margin below it
_LEAST_ROOM = 160
_SMALLEST_FONT = 6.5  # where there is a smaller part to draw instead

Item = TypeVar("Item")


def room_left(page: Page, below: float = KEY_HEIGHT) -> float:
    """The height that grids may take, if they and what is to come `below` them are to fit the screen."""
    return max(SCREEN_HEIGHT - page.y - below, _LEAST_ROOM)


def draw_grids(page: Page, grids: list[Grid], one_scale: bool = True, below: float = KEY_HEIGHT) -> None:
    """Whole grids, side by side or in more rows. They run off the screen only to keep their labels.

    Without `one_scale`, a large last grid costs the others no labels.
    """
    tables = [Table(rows) for rows in arrangements(grids)]
    fit = max((best_fit(page, table, room_left(page, below)) for table in tables), key=Fit.merit)
    if fit.detail < Detail.RUNS:
        tall = max((best_fit(page, table, page.tallest, READABLE) for table in tables), key=Fit.merit)
        fit = tall if tall.detail > fit.detail else fit
    alone = (best_fit(page, Table([[grid]]), page.tallest) for grid in grids[:-1])
    if not one_scale and fit.detail is Detail.COLOUR and all(each.detail > Detail.COLOUR for each in alone):
        for grid in grids:
            draw_grids(page, [grid])
    else:
        _place(page, fit)


def arrangements(items: list[Item]) -> list[list[list[Item]]]:
    """The ways to put them in rows, from the widest to the tallest."""
    count = len(items)
    # A few grids look odd in rows of unequal length.
    widths = [across for across in range(count, 0, -1) if count % across == 0 or count > 4]
    return [[items[at : at + across] for at in range(0, count, across)] for across in widths]


def draw_first_that_fits(
    page: Page,
    choices: Iterable[Sequence[Row]],
    least: Detail = Detail.RUNS,
    below: float = KEY_HEIGHT,
    smallest_font: float = _SMALLEST_FONT,
) -> Sequence[Row]:
    """Draws and returns the first table that fits the screen with readable labels, or else the last."""
    room = room_left(page, below)
    for rows in choices:
        table = Table(rows)
        if page.labels is not None:
            break
        for fit in labelled_fits(table):
            if fit.detail >= least and fit.size >= smallest_font and fit.height() <= room:
                _place(page, fit)
                return rows
    _place(page, best_fit(page, table, room))
    return rows


def advice(page: Page, question: str = "a cell with cell=(row, column)") -> str:
    """How to learn what the grids so far had no room to say."""
    text = " A box is several cells of a row." if page.labels_shared else ""
    return f"{text} Ask about {question}." if page.labels_left_out else text


def _place(page: Page, fit: Fit) -> None:
    rooms = fit.table.rooms(fit.width)
    page.labels_left_out |= fit.detail < Detail.FULL
    page.right = max(page.right, MARGIN + round(fit.table.width(fit.width)))
    for number, row in enumerate(fit.table.rows):
        page.y += ABOVE
        titles = fit.table.titles_of(row, fit.width)
        top = page.y + TITLE_LEADING * max(map(len, titles)) + INDICES
        height = fit.cell_height(number)
        x = float(MARGIN)
        for grid, title, gutter, room in zip(row, titles, fit.table.gutters, rooms, strict=False):
            for line, text in enumerate(title):
                y = page.y + TITLE_LEADING * line + 7
                page.text(x + gutter, y, text, TITLE_SIZE, align="left", font="bold")
            if grid:
                page.labels_shared |= grid.run_at(fit.detail) > 1
                cells = Cells.at(page, x + gutter, top, grid.cells.shape, fit.width, height, STYLE)
                _paint(cells, grid, fit, height)
            x += gutter + room + GAP
        page.y = top + height * fit.table.depths[number] + BELOW


def _paint(cells: Cells, grid: Grid, fit: Fit, height: float) -> None:
    rows, columns = grid.cells.shape
    present = grid.cells >= 0
    is_labelled = fit.detail > Detail.COLOUR
    side = min(fit.width, height)
    run = grid.run_at(fit.detail)
    runs = cells.merged(run)
    cells.fill(np.where(present[..., None], grid.fills[grid.cells], BLANK), present.size > MOST_LABELS)
    if is_labelled or side >= 7:
        runs.borders((grid.cells + 1)[:, ::run], MUTED, 0.3)  # Each element is a region, and a gap is 0.

    tall, wide = grid.tile or (rows, columns)
    if min(tall * height, wide * fit.width) < 8:  # The lines would hide the cells.
        tall, wide = rows, columns
    down, across = np.indices((rows, columns))
    pieces = np.where(present, 1 + down // tall + across // wide * rows, 0)
    colour, thickness = (INK, 1.3) if pieces.max() > 1 else (MUTED, 0.8)
    cells.borders(pieces, colour, thickness)

    if is_labelled:
        for (row, column), label in grid.labels_at(fit.detail).items():
            lines = fit.lines_of(label)
            for number, line in enumerate(lines):
                runs.label(row, column, line, fit.size, down=(number - (len(lines) - 1) / 2) * fit.leading)
    if grid.marked is not None:
        marked = (grid.marked[grid.cells] & present)[:, ::run]
        if is_labelled:
            runs.outline_each(marked, ALARM, 1.8)
        else:  # A frame for each would hide such small cells, so there is one around all, and a dot in each.
            cells.borders(marked, ALARM, min(1.8, max(side / 4, 0.8)))
            if side >= 3:
                for row, column in np.argwhere(marked).tolist():
                    cells.label(row, column, "•", min(side, 10), ALARM)
    if grid.outlined is not None:
        outlined = grid.outlined[grid.cells] & present
        runs.borders(outlined.reshape(rows, -1, run).any(axis=2), INK, 2.2)
    room = text_width(grid.column_name(columns - 1), STYLE.index_size) + 6
    cells.name_columns(grid.column_name, room, run)
    cells.name_rows(grid.row_name)

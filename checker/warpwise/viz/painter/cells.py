"""The one painter of a grid of cells. Its callers decide how large the cells are, and where they go."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from warpwise.viz.painter.drawing import Align, Colour, Image
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import INK, MUTED
from warpwise.viz.painter.text import text_width


@dataclass(frozen=True)
class Style:
    """How a grid is lettered."""

    index_size: float
    above: float  # from the top edge to the middle of the columns' indices
    beside: float  # from the left edge to the end of the rows' indices
    row_room: float  # the least distance between two rows' indices
    column_align: Align = "centre"
    stamped: bool = True  # stamps are much faster than text, but less finely set


class Cells:
    """Cells on a page, with their edges at `xs` and `ys`. Rows and columns count from the top left one."""

    def __init__(self, page: Page, xs: np.ndarray, ys: np.ndarray, style: Style) -> None:
        self.page = page
        self.xs = xs
        self.ys = ys
        self.style = style
        self._middle_xs = ((xs[:-1] + xs[1:]) / 2).tolist()
        self._middle_ys = ((ys[:-1] + ys[1:]) / 2).tolist()

    @classmethod
    def at(cls, page: Page, x: float, y: float, shape: tuple, wide: float, tall: float, style: Style) -> Self:
        rows, columns = shape
        return cls(page, x + wide * np.arange(columns + 1), y + tall * np.arange(rows + 1), style)

    def merged(self, run: int) -> "Cells":
        """The same area, with each `run` cells of a row as one."""
        return Cells(self.page, self.xs[::run], self.ys, self.style)

    def fill(self, colours: np.ndarray, bitmap: bool = False) -> None:
        self.page.shapes.append(Image(self.xs, self.ys, colours, bitmap))

    def stripe(self, row: int, column: int, colours: Sequence[Colour], edge: Colour | None = None) -> None:
        """Shares one cell among the colours."""
        x, y, width, height = self._bounds(row, column)
        each = width / len(colours)
        for stripe, colour in enumerate(colours):
            self.page.box(x + stripe * each, y, each, height, colour, edge or colour)

    def borders(self, regions: np.ndarray, colour: Colour, thickness: float) -> None:
        """Lines between neighbours that differ in `regions`. All that is outside the grid counts as 0."""
        xs, ys = self.xs.tolist(), self.ys.tolist()
        padded = np.pad(regions, 1)
        for (row, start), (_, stop) in _stretches(padded[1:, 1:-1] != padded[:-1, 1:-1]):
            self.page.line([(xs[start], ys[row]), (xs[stop], ys[row])], colour, thickness)
        for (column, start), (_, stop) in _stretches((padded[1:-1, 1:] != padded[1:-1, :-1]).T):
            self.page.line([(xs[column], ys[start]), (xs[column], ys[stop])], colour, thickness)

    def outline_each(self, chosen: np.ndarray, colour: Colour, thickness: float) -> None:
        own_region = 1 + np.arange(chosen.size).reshape(chosen.shape)
        self.borders(np.where(chosen, own_region, 0), colour, thickness)

    def frame(self, row: int, column: int, colour: Colour, thickness: float, grow: float = 0) -> None:
        x, y, width, height = self._bounds(row, column)
        self.page.frame(x - grow, y - grow, width + 2 * grow, height + 2 * grow, colour, thickness)

    def label(
        self, row: int, column: int, text: str, size: float, colour: Colour = INK, down: float = 0
    ) -> None:
        """In the middle of the cell, or that far `down` from it."""
        self._write(self._middle_xs[column], self._middle_ys[row] + down, text, size, colour, "centre")

    def name_columns(self, name: Callable[[int], str], room: float, run: int = 1, first: int = 0) -> None:
        """Indices along the top, at least `room` apart, where a run starts. They count from `first`."""
        y = self.ys[0] - self.style.above
        for column in _thinned(self.xs, room, run, first):
            x = self.xs[column] + 3 if self.style.column_align == "left" else self._middle_xs[column]
            self._write(x, y, name(first + column), self.style.index_size, MUTED, self.style.column_align)

    def name_rows(self, name: Callable[[int], str], first: int = 0) -> None:
        x = self.xs[0] - self.style.beside
        for row in _thinned(self.ys, self.style.row_room, 1, first):
            self._write(x, self._middle_ys[row], name(first + row), self.style.index_size, MUTED, "right")

    def _bounds(self, row: int, column: int) -> tuple[float, float, float, float]:
        x, y = self.xs[column], self.ys[row]
        return x, y, self.xs[column + 1] - x, self.ys[row + 1] - y

    def _write(self, x: float, y: float, text: str, size: float, colour: Colour, align: Align) -> None:
        if self.style.stamped:
            self.page.stamp(x - text_width(text, size) / 2 if align == "right" else x, y, text, size, colour)
        else:
            self.page.text(x, y, text, size, colour, align)


def power_of_two(least: float) -> int:
    """The first power of two that is at least this."""
    return 2 ** max(0, math.ceil(math.log2(least)))


def _thinned(edges: np.ndarray, room: float, run: int, first: int) -> range:
    """The places that get an index: those whose index is a multiple of a step that leaves enough room."""
    pitch = round(edges.item(1) - edges.item(0), 9)  # A rounding error must not double the step.
    step = run * power_of_two(room / (run * pitch))
    return range(-first % step, len(edges) - 1, step)


def _stretches(flags: np.ndarray) -> list:
    """For each stretch of True in a row: the (row, column) of its start, and that of its stop."""
    return np.argwhere(np.diff(np.pad(flags, ((0, 0), (1, 1))), axis=1)).reshape(-1, 2, 2).tolist()

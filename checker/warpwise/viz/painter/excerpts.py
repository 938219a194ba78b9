"""Draws as much of some grids as fits the screen with labels, around the cells that matter most."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from warpwise.viz.painter.grids import Detail, Grid, window
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.tables import draw_first_that_fits

# Rows and columns, in the order in which they are tried.
_SIZES = [
    (32, 32),
    (16, 64),
    (8, 128),
    (16, 32),
    (8, 64),
    (16, 16),
    (8, 32),
    (8, 16),
    (4, 32),
    (4, 16),
    (8, 8),
]
_SIZES += [(4, 8), (2, 8), (2, 4)]


@dataclass(frozen=True)
class Excerpt:
    """The masks have an entry for each of the grid's elements."""

    grid: Grid
    used: np.ndarray  # Nothing beyond the rectangle around these is drawn.
    wanted: np.ndarray  # The first of these is drawn, if there is any.

    @cached_property
    def _bounds(self) -> list[tuple[int, int, int]]:
        """For the rows and for the columns: the first that is used, how many, and which one is wanted."""
        present = self.grid.cells >= 0
        wanted = np.argwhere(self.wanted[self.grid.cells] & present)
        used = np.argwhere((self.used | self.wanted)[self.grid.cells] & present)
        if not len(used):
            used = np.argwhere(present)
        low, high = used.min(axis=0), used.max(axis=0)
        at = wanted[0] if len(wanted) else used[0]
        return list(zip(low.tolist(), (high + 1 - low).tolist(), (at - low).tolist(), strict=True))

    def shape_within(self, size: tuple[int, int]) -> tuple[int, ...]:
        return tuple(min(count, most) for (_, count, _), most in zip(self._bounds, size, strict=True))

    @property
    def size(self) -> int:
        (_, rows, _), (_, columns, _) = self._bounds
        return rows * columns

    def part(self, size: tuple[int, int]) -> Grid:
        crop = []
        for (first, count, at), most in zip(self._bounds, size, strict=True):
            within = window(count, most, at)
            crop.append(slice(first + within.start, first + within.stop))
        return self.grid.cropped(*crop)


def draw_excerpts(page: Page, arrangements: list[list[list[Excerpt]]], least: Detail = Detail.RUNS) -> bool:
    """In any one of the arrangements, which all have the same excerpts. Returns whether any was cut."""
    excerpts = [each for row in arrangements[0] for each in row]

    def choices() -> Iterator[list[list[Grid]]]:
        tried = set()
        for size in _SIZES:
            if (shapes := tuple(each.shape_within(size) for each in excerpts)) not in tried:
                tried.add(shapes)
                parts = {id(each): each.part(size) for each in excerpts}
                yield from ([[parts[id(each)] for each in row] for row in rows] for rows in arrangements)

    drawn = draw_first_that_fits(page, choices(), least)
    return sum(grid.cells.size for row in drawn for grid in row if grid) < sum(each.size for each in excerpts)

"""A tensor as grids of cells: what they show and what they are called, but not how large they are drawn."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from warpwise.diagnostics.errors import BadOption
from warpwise.viz.painter.cells import power_of_two
from warpwise.viz.painter.text import coordinates

MOST_CELLS = 2**20
FOLD = 32  # a vector is folded into rows of this many cells, or of more if it is very long
_MOST_SLICES = 16


class Detail(IntEnum):
    """How much is written in the cells."""

    COLOUR = 0  # nothing
    BRIEF = 1  # the first line of a label, for each run of cells
    RUNS = 2  # a whole label for each run
    FULL = 3  # a whole label for each cell


@dataclass(frozen=True)
class Grid:
    """Elements have numbers. `cells` says where each is drawn, and the other arrays are indexed by them."""

    title: str
    cells: np.ndarray  # the element in each row and column, or -1 for a gap
    fills: np.ndarray
    label: Callable[[int, int], str]  # the text for a run of cells in a row, from its first element and last
    run: int = 1  # how many cells can share a label, if there is no room for one each
    tile: tuple[int, ...] | None = None  # thick lines cut the grid into pieces of this shape
    marked: np.ndarray | None = None
    outlined: np.ndarray | None = None
    row_name: Callable[[int], str] = str
    column_name: Callable[[int], str] = str
    _labels: dict[int, dict] = field(default_factory=dict, init=False)  # by run: sizing asks for them often

    def named(self, row_name: Callable[[int], str], column_name: Callable[[int], str]) -> "Grid":
        return replace(self, row_name=row_name, column_name=column_name)

    def cropped(self, rows: slice, columns: slice) -> "Grid":
        """The rows and columns keep their names."""
        cells = self.cells[rows, columns]
        part = replace(self, cells=cells, run=math.gcd(self.run, columns.start, cells.shape[1]))
        return part.moved_to(rows.start, columns.start)

    def moved_to(self, top: int, left: int) -> "Grid":
        """The first row and column get the names of these."""
        return self.named(lambda row: self.row_name(top + row), lambda at: self.column_name(left + at))

    def run_at(self, detail: Detail) -> int:
        return self.run if detail in (Detail.BRIEF, Detail.RUNS) else 1

    def labels_at(self, detail: Detail) -> dict[tuple[int, int], str]:
        """Each label, by its row and the number of its run."""
        run = self.run_at(detail)
        if run not in self._labels:
            self._labels[run] = {
                (row, start // run): self.label(cells[start], cells[start + run - 1])
                for row, cells in enumerate(self.cells.tolist())
                for start in range(0, len(cells), run)
                if cells[start] >= 0
            }
        if detail is Detail.BRIEF:
            return {place: text.partition("\n")[0] for place, text in self._labels[run].items()}
        return self._labels[run]


def laid_out(whole: Grid, shape: tuple[int, ...], alike: np.ndarray | None = None) -> list[Grid]:
    """Places elements, numbered column-major in `shape`. Neighbours that are `alike` may share a label."""
    grids = [_folded(whole, shape[0])] if len(shape) == 1 else _sliced(whole, shape)
    return grids if alike is None else [replace(grid, run=run_length(grid, alike)) for grid in grids]


def _folded(whole: Grid, count: int) -> Grid:
    width = min(count, FOLD * power_of_two(math.sqrt(count) / FOLD))
    cells = np.pad(np.arange(count), (0, -count % width), constant_values=-1).reshape(-1, width)
    tile = None  # unless the pieces are whole rows, or a row is whole pieces
    if whole.tile and whole.tile[0] % width == 0:
        tile = whole.tile[0] // width, width
    elif whole.tile and width % whole.tile[0] == 0:
        tile = 1, whole.tile[0]
    names = [f"{start} +" for start in range(0, count, width)] if count > width else [""]
    return replace(whole, cells=cells, tile=tile, row_name=lambda row: names[row])


def _sliced(whole: Grid, shape: tuple[int, ...]) -> list[Grid]:
    """A grid for each matrix [:, :, k], or one for all if there are too many."""
    rows, columns, others = shape[0], shape[1], shape[2:]
    if whole.tile:  # It may have any number of modes. With one, it is a column.
        whole = replace(whole, tile=(*whole.tile, 1)[:2])
    elements = np.arange(math.prod(shape))
    side_by_side = replace(whole, cells=elements.reshape(-1, rows).T)
    if math.prod(others) == 1:
        return [side_by_side]
    if math.prod(others) > _MOST_SLICES:
        title = f"{whole.title} (the slices [:, :, k] lie side by side)".strip()
        return [replace(side_by_side, title=title, tile=(rows, columns))]
    return [
        replace(whole, title=f"{whole.title} [:, :, {coordinates(k, others, ', ')}]".strip(), cells=cells.T)
        for k, cells in enumerate(elements.reshape(-1, columns, rows))
    ]


def run_length(grid: Grid, alike: np.ndarray) -> int:
    """The greatest width such that each row is made of runs of that width, over which `alike` is constant."""
    keys = np.where(grid.cells >= 0, alike[grid.cells], alike.min() - 1)
    changes = np.flatnonzero((keys[:, 1:] != keys[:, :-1]).any(axis=0)) + 1
    return math.gcd(keys.shape[1], grid.tile[1] if grid.tile else 0, *changes.tolist())


def require_drawable(count: int) -> None:
    if count > MOST_CELLS:
        raise BadOption(f"{count:,} cells are too many to draw: the most is {MOST_CELLS:,}. Draw one tile")


def changed_arrays(record: object, change: Callable[[np.ndarray], np.ndarray]) -> dict:
    """For `replace`: the fields that are arrays, each changed in the same way."""
    return {name: change(value) for name, value in vars(record).items() if isinstance(value, np.ndarray)}


def window(size: int, most: int, wanted: int = 0) -> slice:
    """At most `most` places out of `size`, starting at a multiple of that, with `wanted` among them."""
    start = wanted // most * most
    return slice(start, min(start + most, size))


def index_of(cell: object, shape: tuple[int, ...]) -> int:
    """The column-major number of the cell that `cell=` asks about."""
    place = tuple(cell) if isinstance(cell, tuple | list) else (cell,)
    if len(place) != len(shape) or not all(map(is_index, place, shape)):
        last = name_of(math.prod(shape) - 1, shape)
        raise BadOption(f"there is no cell {cell!r}: the cells run from {name_of(0, shape)} to {last}")
    return int(np.ravel_multi_index(place, shape, order="F"))


def is_index(given: object, extent: int) -> bool:
    return isinstance(given, int | np.integer) and 0 <= int(given) < extent


def name_of(index: int, shape: tuple[int, ...]) -> str:
    return f"({coordinates(index, shape)})" if len(shape) > 1 else str(index)

"""Which thread holds each cell of a global array in a fragment: the array's side of a product or a move."""

import numpy as np

from warpwise.analysis.fragments import Matrix
from warpwise.analysis.lineage.tags import Tags
from warpwise.analysis.ownership import first_comers
from warpwise.sim.geometry import NOBODY
from warpwise.viz.painter.excerpts import Excerpt
from warpwise.viz.painter.grids import window
from warpwise.viz.views.owner_grids import Owners, grids_of
from warpwise.viz.views.runs.arrays import with_indices

_MOST_SIDE = 256


def holders(
    tags: Tags, array: int, sides: dict[str, Matrix], count: int
) -> tuple[list[Owners], list[Excerpt]]:
    """The same rectangle of the array for each titled side. The first is marked where the last differs."""
    shape = tags.arrays[array].shape or (1,)
    places = [_places(tags, array, matrix) for matrix in sides.values()]
    everywhere = np.hstack(places[::-1])
    corner, extent = [], []
    for indices in everywhere[:2]:
        low = int(indices.min())
        part = window(int(indices.max()) + 1 - low, _MOST_SIDE, int(indices[0]) - low)
        corner.append(low + part.start)
        extent.append(part.stop - part.start)
    layers = [_held(each, corner, extent) for each in places]
    differs = np.any([mine != theirs for mine, theirs in zip(layers[0], layers[-1], strict=True)], axis=0)
    owners = [
        Owners(title, threads, values, differs & (side == 0), several)
        for side, (title, (threads, values, several)) in enumerate(zip(sides, layers, strict=True))
    ]
    grids = [with_indices(grids_of(each, count)[0], shape).moved_to(*corner) for each in owners]
    return owners, [Excerpt(grid, np.ones(differs.size, bool), differs.ravel("F")) for grid in grids]


def _places(tags: Tags, array: int, matrix: Matrix) -> np.ndarray:
    """The row, column, thread and V of each element that is in the array."""
    inside = tags.array_of(matrix.cells) == array
    *leading, columns = tags.index_of(matrix.cells[inside], array)
    rows = np.ravel_multi_index(leading, tags.arrays[array].shape[:-1]) if leading else 0 * columns
    return np.stack([rows, columns, matrix.threads[inside], matrix.values[inside]])


def _held(places: np.ndarray, corner: list[int], extent: list[int]) -> list[np.ndarray]:
    """For each cell of the rectangle: its first thread, that one's V, and whether there are more."""
    within = places[:2] - np.reshape(corner, (2, 1))
    inside = ((within >= 0) & (within < np.reshape(extent, (2, 1)))).all(axis=0)
    cells, size = np.ravel_multi_index(tuple(within[:, inside]), extent), extent[0] * extent[1]
    threads, several = first_comers(places[2, inside], cells, size)
    values, _ = first_comers(places[3, inside], cells, size)
    return [each.reshape(extent) for each in (threads, np.where(threads == NOBODY, -1, values), several)]

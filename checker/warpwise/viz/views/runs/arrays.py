"""A run's array as one grid, however many axes it has."""

from dataclasses import replace

import numpy as np

from warpwise.sim.allocation import Allocation
from warpwise.viz.painter.grids import Grid

ASK_FOR_THE_REST = 'To see another part, ask about a cell in it with cell="name[i,j]".'


def name_of_array(array: Allocation) -> str:
    return f"shared `{array.name}`" if array.space == "shared" else f"`{array.name}`"


def as_matrix(cells: np.ndarray) -> np.ndarray:
    """All axes but the last run down. A vector stays as it is."""
    return cells.reshape(-1, cells.shape[-1]) if cells.ndim > 2 else cells


def with_indices(grid: Grid, shape: tuple[int, ...]) -> Grid:
    """For the grid of `as_matrix`: names each row by its indices in an array of this shape."""
    if len(shape) <= 2:
        return grid
    return replace(grid, row_name=lambda row: ",".join(map(str, np.unravel_index(row, shape[:-1]))))

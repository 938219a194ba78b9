"""Names the global cells in a fragment or an operand: as one slice if they make one, or else one by one."""

import numpy as np

from warpwise.analysis.accesses import locate
from warpwise.analysis.fragments import Matrix
from warpwise.analysis.lineage.tags import Tags
from warpwise.diagnostics.findings import Cell
from warpwise.viz.views.operand_grids import Operand


def name_of_cell(tags: Tags, cell: np.ndarray) -> str:
    array = int(tags.array_of(cell))
    if array < 0:
        return "no cell of an array"
    return str(Cell(tags.arrays[array].name, tuple(map(int, tags.index_of(cell, array)))))


def is_cell(tags: Tags, cells: np.ndarray, wanted: Cell | None) -> np.ndarray:
    """Which of the cells are that one."""
    if wanted and (place := locate(wanted, tags.arrays)):
        array = tags.arrays.index(place[0])
        return tags.number_of(cells, array) == place[1]
    return np.zeros(cells.shape, bool)


def _notes(tags: Tags, cells: np.ndarray) -> np.ndarray:
    """The index of each cell. That of a cell outside the commonest array starts with its array's name."""
    arrays, labels = tags.array_of(cells), np.full(cells.shape, "–", object)
    for number in np.unique(arrays[arrays >= 0]).tolist():
        prefix = "" if number == tags.commonest_array(cells) else f"{tags.arrays[number].name[:3]} "
        indices = np.transpose(tags.index_of(cells[arrays == number], number)).tolist()
        labels[arrays == number] = [prefix + ",".join(map(str, index)) for index in indices]
    return labels


def as_slice(tags: Tags, cells: np.ndarray) -> str | None:
    """Such as `b[0:8, 0:16].T`, if the cells are a rectangle of one array, in order."""
    array = tags.commonest_array(cells)
    if array is None or (tags.array_of(cells) != array).any() or len(tags.arrays[array].shape) < 2:
        return None
    *leading, rows, columns = tags.index_of(cells, array)
    if any(np.ptp(each) for each in leading):
        return None
    for steps, suffix in (np.indices(cells.shape), ""), (np.indices(cells.shape)[::-1], ".T"):
        if np.array_equal([rows - rows[0, 0], columns - columns[0, 0]], steps):
            parts = [str(each[0, 0]) for each in leading]
            parts += [f"{each[0, 0]}:{each[-1, -1] + 1}" for each in (rows, columns)]
            return f"{tags.arrays[array].name}[{', '.join(parts)}]{suffix}"
    return None


def operand_of(tags: Tags, name: str, matrix: Matrix, way: str = "from", with_notes: bool = False) -> Operand:
    """Its title names a rectangle of cells. Other cells, and those in shared memory, get a note each."""
    array, rectangle = tags.commonest_array(matrix.cells), as_slice(tags, matrix.cells)
    if array is None and not with_notes and (matrix.threads >= 0).all():
        return Operand(name, matrix.threads, matrix.values)
    if rectangle and not with_notes:
        notes = None if (matrix.threads >= 0).all() else _notes(tags, matrix.cells)
        return Operand(
            f"{name} {'=' if way == 'from' else '→'} {rectangle}", matrix.threads, matrix.values, notes
        )
    title = name if array is None else f"{name}, {way} `{tags.arrays[array].name}`"
    return Operand(title, matrix.threads, matrix.values, _notes(tags, matrix.cells))

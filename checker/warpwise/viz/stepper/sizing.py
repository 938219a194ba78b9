"""How large each array is drawn, so that all of them fit on the screen together."""

import functools
from collections import defaultdict
from dataclasses import replace

import numpy as np

from warpwise.analysis.recording import History
from warpwise.hardware import ceil_div, round_up
from warpwise.viz.painter.packing import Footprint, Scale, fits
from warpwise.viz.painter.text import shortened

WIDE = Scale(40, 26, 2)
_MOST_ROWS, _MOST_COLUMNS = 64, 128
_NARROWER = [Scale(29, 12, 1), *(Scale(side, side) for side in (12, 9, 7, 5, 4, 3))]
_SCALES = [WIDE, Scale(29, 21, 2), *_NARROWER]
_LOCAL_SCALES = [
    Scale(40, 16, 1),
    Scale(40, 14, 1),
    *_NARROWER,
]  # One thread owns it all: no line for a name.
_PARTS = [(64, 64), (32, 64), (16, 64), (8, 64)]  # of an array that is too large even at the smallest scale
_SMALL = 32  # A shared array of up to this many cells is drawn whole.

Sizes = tuple[Footprint, ...]  # in which one array can be drawn, from the largest down


class Matrix:
    """An array as rows and columns. A long vector is folded, and unused shared memory is left out."""

    def __init__(self, history: History, asked: int, is_goal: bool) -> None:
        """The cell `asked` is kept, even if it is never used."""
        array = history.allocation
        self.history = history
        self.hides_shape = is_goal and array.space == "shared"  # Its padding is part of the answer.
        is_trimmed = array.space == "shared" and array.size > _SMALL
        used = np.append(history.cells, asked) if is_trimmed else np.array([array.size - 1])
        if len(array.shape) > 1:
            self.pitch = array.shape[-1]  # the number of cells from one row to the next
            self.columns = min(self.pitch, round_up(int((used % self.pitch).max()) + 1, 4))
            # Padding is never used, but it explains the banks.
            if self.pitch - self.columns < self.columns and not self.hides_shape:
                self.columns = self.pitch
            self.rows = int(used.max()) // self.pitch + 1
        else:
            length = min(array.size, round_up(int(used.max()) + 1, 8))
            fold = next((n for n in (32, 64) if length <= n * n), _MOST_COLUMNS)
            self.pitch = self.columns = min(length, fold)
            self.rows = ceil_div(length, self.columns)

    def sizes(self) -> Sizes:
        scales = _LOCAL_SCALES if self.history.allocation.space == "local" else _SCALES
        whole = [self._footprint(scale, _MOST_ROWS, _MOST_COLUMNS) for scale in scales]
        parts = [self._footprint(_SCALES[-1], *part) for part in _PARTS]
        return tuple(dict.fromkeys([*whole, *parts]))

    def _footprint(self, scale: Scale, most_rows: int, most_columns: int) -> Footprint:
        array = self.history.allocation
        rows, columns = min(self.rows, most_rows), min(self.columns, most_columns)
        is_part = rows * columns < array.size and not self.hides_shape
        part = f", part of {'×'.join(map(str, array.shape))}" if is_part else ""
        return Footprint(f"{shortened(array.name, 24)} ({array.space}{part})", rows, columns, scale)

    def window(self, cell: int, height: int, width: int) -> np.ndarray:
        """The numbers of the cells in the part of this size that holds `cell`."""
        row, column = divmod(cell, self.pitch)
        top = min(row // height * height, self.rows - height)
        left = min(column // width * width, self.columns - width)
        return (top + np.arange(height))[:, None] * self.pitch + left + np.arange(width)

    def row_name(self, row: int) -> str:
        shape = self.history.allocation.shape
        if len(shape) < 2:
            return str(row * self.pitch) if self.rows > 1 else ""
        return ",".join(map(str, np.unravel_index(row, shape[:-1])))


@functools.lru_cache(maxsize=16)  # Each step of a run asks the same question.
def fitting(arrays: tuple[Sizes, ...], spare: float, most: float) -> list[Footprint]:
    """A size for each array: the largest if all fit the height that is `spare`, or else such as fit `most`.

    Those that take the most room shrink first, so a small array keeps its text beside a large one.
    """
    if fits(largest := [sizes[0] for sizes in arrays], spare):
        return largest
    chosen = [sizes[1] for sizes in arrays]
    alike = defaultdict(list)  # Arrays of one shape keep one size.
    for at, sizes in enumerate(arrays):
        alike[tuple(replace(size, title="") for size in sizes)].append(at)
    groups = list(alike.values())
    rungs = {group[0]: 1 for group in groups}

    def resized(group: list[int], rung: int) -> list[Footprint]:
        return [arrays[at][rung] if at in group else size for at, size in enumerate(chosen)]

    while not fits(chosen, most):
        shrinkable = [group for group in groups if rungs[group[0]] < len(arrays[group[0]]) - 1]
        if not shrinkable:
            return chosen
        group = max(shrinkable, key=lambda each: (not fits([chosen[each[0]]], most), _area(chosen[each[0]])))
        rungs[group[0]] += 1
        chosen = resized(group, rungs[group[0]])
    for group in sorted(groups, key=lambda each: _area(chosen[each[0]])):  # Some shrank for nothing.
        larger = (resized(group, rung) for rung in range(1, rungs[group[0]]))
        chosen = next((sizes for sizes in larger if fits(sizes, most)), chosen)
    return chosen


def _area(size: Footprint) -> float:
    return size.rows * size.scale.height * size.columns * size.scale.width

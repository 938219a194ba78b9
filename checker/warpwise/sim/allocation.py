"""The arrays that a kernel can reach, and where each lies in memory."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from warpwise.diagnostics.findings import Cell

Space = Literal["global", "shared", "local", "constant"]


@dataclass(eq=False)
class Allocation:
    """An argument, or a shared, local or constant array, as it was declared."""

    name: str
    space: Space
    dtype: np.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    alignment: int
    host: np.ndarray | None = None  # the NumPy array behind an argument or a constant
    dynamic: bool = False
    on_heap: bool = False  # a local array that a card would get from numba's runtime
    base: int = 0  # the first element's byte address; for shared memory, within a block's share

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def layout(self) -> str:
        """As numba's type has it: "C" or "F" if it is contiguous in that order, and else "A"."""
        if self.host is None or self.host.flags.c_contiguous:
            return "C"
        return "F" if self.host.flags.f_contiguous else "A"

    @property
    def is_packed(self) -> bool:
        """Whether it has records with numbers that do not lie at a multiple of their size."""
        return bool(self.dtype.names) and not _is_aligned(
            self.dtype, math.gcd(self.dtype.itemsize, *self.strides)
        )

    def index(self, offsets: Any) -> tuple[Any, ...]:
        """The index, axis by axis, of the element at each byte offset from `base`."""
        shape, strides = self.shape, self.strides
        axes = [axis for axis in range(len(shape)) if shape[axis] > 1 and strides[axis] != 0]
        # Measure from the lowest address, which lies before `base` if any axis runs backwards.
        rest = offsets - sum(strides[axis] * (shape[axis] - 1) for axis in axes if strides[axis] < 0)
        index = [np.zeros_like(offsets)] * len(shape)
        for axis in sorted(axes, key=lambda axis: abs(strides[axis]), reverse=True):
            steps, rest = divmod(rest, abs(strides[axis]))
            index[axis] = steps if strides[axis] > 0 else shape[axis] - 1 - steps
        return tuple(index)

    def cell(self, offset: int) -> Cell:
        return Cell(self.name, tuple(map(int, self.index(int(offset)))))


def _is_aligned(dtype: np.dtype, alignment: int) -> bool:
    """Given that each element lies at a multiple of `alignment`."""
    element = dtype.base
    if element.fields is None:
        return alignment % (element.alignment if element.kind in "SU" else element.itemsize) == 0
    alignment = math.gcd(alignment, element.itemsize)
    return all(_is_aligned(field, math.gcd(alignment, start)) for field, start, *_ in element.fields.values())


def row_major_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    return tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))

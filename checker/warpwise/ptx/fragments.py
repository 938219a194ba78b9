"""What `mma` and `wgmma` share: their number formats, and which thread holds which element of a matrix.

Both compute `D = A @ B.T + D` over one *step* of K, which is 32 bytes. Each warp has 16 rows of A and of D.
"""

import functools
from typing import Any

import numpy as np

from warpwise.hardware import REGISTER_BYTES, WARP
from warpwise.layout.algebra import offsets
from warpwise.layout.constant import Constant
from warpwise.layout.layout import Layout, from_modes, make_layout
from warpwise.layout.shapes import Mode, leaves, nested_like
from warpwise.ptx.elements import STORAGE, decode, encode
from warpwise.staging.instruction import Registers
from warpwise.staging.values import CompileError, describe, one_of

STEP_BYTES = 32
WARP_ROWS = 16

_FAMILIES = {  # the formats that A and B may mix, and the accumulators that go with them, the default first
    ("f16",): ("f32", "f16"),
    ("bf16",): ("f32",),
    ("tf32",): ("f32",),
    ("e4m3", "e5m2"): ("f32", "f16"),
    ("s8", "u8"): ("s32",),
}


class Product(Constant):
    """A layout here takes (thread, value) to a column-major index in its matrix, as in CuTe."""

    m: int
    n: int
    a: str
    b: str
    d: str
    a_dtype: np.dtype
    b_dtype: np.dtype
    d_dtype: np.dtype

    def _settle_formats(self, allowed: tuple[str, ...]) -> None:
        """Checks the three formats, and fills in those of B and D if they were left out."""
        one_of(self.a, allowed, "the format of A")
        family = next(family for family in _FAMILIES if self.a in family)
        accumulators = _FAMILIES[family]
        b = one_of(self.b or self.a, family, f"with A in {self.a}, the format of B")
        d = one_of(self.d or accumulators[0], accumulators, f"with A in {self.a}, the format of D")
        # The subclasses are frozen, so these cannot be assigned.
        vars(self).update(b=b, d=d, a_dtype=STORAGE[self.a], b_dtype=STORAGE[b], d_dtype=STORAGE[d])

    @property
    def k(self) -> int:
        return STEP_BYTES // self.a_dtype.itemsize

    @property
    def a_values(self) -> int:
        """How many elements of A a thread holds."""
        return self.k // 2

    @property
    def d_values(self) -> int:
        return self.n // 2

    @functools.cached_property
    def a_layout(self) -> Layout:
        packed = self._per_register
        # A thread's values run within a register, then 8 rows down, then to the second half of K.
        values = [(packed, self.m), (2, 8), (2, self.k // 2 * self.m)]
        return self._layout(packed, values if packed > 1 else values[1:])

    @functools.cached_property
    def d_layout(self) -> Layout:
        # A thread's values run over two columns, then 8 rows down, then on to each further 8 columns.
        values = [(2, self.m), (2, 8), (self.n // 8, 8 * self.m)]
        return self._layout(2, values if self.m > WARP_ROWS else values[:2])

    def a_position(self, thread: Any, value: Any) -> tuple[Any, Any]:
        """The row, and the place along K, of a thread's nth element of A."""
        return position(self.a_layout, self.m, thread, value)

    def d_position(self, thread: Any, value: Any) -> tuple[Any, Any]:
        """The row and the column of a thread's nth element of the accumulator."""
        return position(self.d_layout, self.m, thread, value)

    @property
    def _per_register(self) -> int:
        """How many elements of A or B one register holds."""
        return REGISTER_BYTES // self.a_dtype.itemsize

    def _layout(self, run: int, values: list[Mode]) -> Layout:
        """Four lanes share a row, each with `run` adjacent elements of it, so a warp covers 8 rows."""
        threads = [(4, run * self.m), (8, 1)]
        if self.m > WARP_ROWS:
            threads.append((self.m // WARP_ROWS, WARP_ROWS))
        return make_layout(from_modes(threads), from_modes(values))

    def _fragment(
        self, array: Any, count: int, element: str, role: str, mode: Any = "in", start: Any = None
    ) -> Registers:
        """The operand for a local array of that format, or for the part of it from `start` on."""
        registers = Registers(array, count, mode, role, np.float32 if element == "f32" else np.uint32, start)
        is_raw_bits = array.dtype.kind == "u" and element != "f32"
        if array.dtype != STORAGE[element] and not is_raw_bits:
            summary = f"{role} is {describe(array)}, but this instruction takes {element}"
            raise CompileError(summary, f"Declare it as {STORAGE[element]}.")
        return registers

    def _accumulator(self, array: Any, start: Any = None) -> Registers:
        count = self.d_values * self.d_dtype.itemsize // REGISTER_BYTES
        return self._fragment(array, count, self.d, "the accumulator", "inout", start)

    def _gather_a(self, registers: np.ndarray) -> np.ndarray:
        return gather(decode(registers, self.a), self.a_layout, self.m)

    def _add_product(self, d: np.ndarray, a: np.ndarray, b: np.ndarray, keep: Any = True) -> np.ndarray:
        """For each warp. It rounds once, at the end. A card rounds on the way, so last bits may differ."""
        row, column = _warp_places(self.d_layout, self.m)
        old = decode(d, self.d)
        product = (a @ b.swapaxes(1, 2))[:, row, column].reshape(old.shape)
        return encode(product + np.where(keep, old, 0), self.d)


def position(layout: Layout, rows: int, thread: Any, value: Any) -> tuple[Any, Any]:
    """The layout's index as a row and a column. Splitting the strides spares the kernel a division."""
    strides = leaves(layout.stride)
    down = nested_like(layout.shape, (stride % rows for stride in strides))
    across = nested_like(layout.shape, (stride // rows for stride in strides))
    return Layout(layout.shape, down)(thread, value), Layout(layout.shape, across)(thread, value)


def gather(values: np.ndarray, layout: Layout, rows: int) -> np.ndarray:
    """From a row of values for each thread to a matrix for each warp."""
    row, column = _warp_places(layout, rows)
    matrices = np.empty((len(values) // WARP, row.max() + 1, column.max() + 1))
    matrices[:, row, column] = values.reshape(len(matrices), WARP, -1)
    return matrices


@functools.cache
def _warp_places(layout: Layout, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The row and the column of each value of each lane of the first warp."""
    column, row = np.divmod(offsets(layout[0])[:WARP, None] + offsets(layout[1]), rows)
    return row, column

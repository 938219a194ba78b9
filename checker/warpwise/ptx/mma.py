"""`mma.sync`: a warp multiplies a 16×k matrix by a k×8 one, all held in its registers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from warpwise.hardware import WARP
from warpwise.layout.layout import Layout, from_modes, make_layout
from warpwise.ptx.elements import decode
from warpwise.ptx.fragments import Product, gather, position
from warpwise.staging.actions import Action
from warpwise.staging.instruction import AMPERE, Instruction
from warpwise.staging.threads import Span, Threads

__all__ = ["Mma"]


@dataclass(frozen=True)
class Mma(Product):
    """`MMA = Mma("f16")` outside the kernel, then `MMA(accumulator, a, b)` on three local arrays inside it.

    A and B are "f16", "bf16", "tf32", "s8" or "u8". By default B is as A, and D is "f32" or "s32".
    """

    a: str = "f16"
    b: str = ""
    d: str = ""

    m, n = 16, 8

    def __post_init__(self) -> None:
        self._settle_formats(("f16", "bf16", "tf32", "s8", "u8"))

    @property
    def b_values(self) -> int:
        return self.k // 4

    @property
    def b_layout(self) -> Layout:
        """B is seen as n×k. Four lanes share a row of it, and each has a register in each half of K."""
        packed = self._per_register
        lanes = Layout((4, 8), (packed * self.n, 1))
        values = [(packed, self.n), (2, self.k // 2 * self.n)]
        return make_layout(lanes, from_modes(values if packed > 1 else values[1:]))

    def b_position(self, thread: Any, value: Any) -> tuple[Any, Any]:
        """The place along N, and the place along K, of a thread's nth element of B."""
        return position(self.b_layout, self.n, thread, value)

    def __call__(self, accumulator: Any, a: Any, b: Any) -> None:
        self._issue(accumulator, a, b)

    def _issue(
        self, d: Any, a: Any, b: Any, d_start: Any = None, a_start: Any = None, b_start: Any = None
    ) -> None:
        """With a start, an operand is only a part of its array. That is how `gemm` calls it."""

        def product(d: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
            return self._add_product(d, self._gather_a(a), gather(decode(b, self.b), self.b_layout, self.n))

        def meaning(threads: Threads, d: Span, a: Span, b: Span) -> None:
            threads.count("tensor_multiply_adds", self.m * self.n * self.k // WARP)
            threads.write(d, threads.compute(product, threads.read(d), threads.read(a), threads.read(b)))

        formats = f"{self.d}.{self.a}.{self.b}.{self.d}"
        ptx = f"mma.sync.aligned.m16n8k{self.k}.row.col.{formats} <d>, <a>, <b>, <d>;"
        Instruction("mma", ptx, AMPERE, meaning, Action.PRODUCT, team=WARP, product=self).issue(
            d=self._accumulator(d, d_start),
            a=self._fragment(a, 4, self.a, "the fragment of A", start=a_start),
            b=self._fragment(b, 2, self.b, "the fragment of B", start=b_start),
        )

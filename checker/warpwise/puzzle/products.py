"""What the puzzles that compute `out = a @ b.T` on tensor cores have in common."""

import string
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from warpwise.hardware import WARPGROUP
from warpwise.ptx import TileFormat, Wgmma
from warpwise.ptx.elements import STORAGE, encode
from warpwise.puzzle.case import Case, Tolerance
from warpwise.puzzle.definition import SAMPLED, Benchmark
from warpwise.puzzle.inputs import normal

_RAW_BITS = ("bf16", "e4m3", "e5m2")  # the formats that numba has no arrays of
_FEW_ROWS = 512  # With no more than these, all are compared.


def product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a.astype(np.float64) @ b.astype(np.float64).T


def multiply_adds(case: Case) -> int:
    return case.a.size * len(case.b)


def operand(rng: Generator, rows: int, depth: int, element: str = "f16") -> np.ndarray:
    """Whole numbers, never zero, whose sums of products every accumulator holds exactly."""
    values = np.arange(-5, 6)  # so that even float16 holds a sum of 64 products
    if element in ("s8", "u8"):  # integers use their whole range
        limits = np.iinfo(STORAGE[element])
        values = np.arange(limits.min, limits.max + 1)
    return encode(rng.choice(values[values != 0], (rows, depth)), element)


def product_case(
    rng: Generator, n: int, steps: int, a: str, b: str, types: str = "f16 f16 f32", **constants: Any
) -> Case:
    """For one warpgroup. `a` and `b` are a major side and a swizzle, such as "MN64"; or A is "registers"."""
    a_type, b_type, d_type = types.split()
    depth = steps * Wgmma(n, a_type).k
    left, right = _tile(Wgmma.m, depth, a_type, a), _tile(n, depth, b_type, b)
    mma = Wgmma(n, a_type, b_type, d_type, left.major, right.major)
    where = "in registers" if a == "registers" else _describe(left)
    return Case(
        a=operand(rng, Wgmma.m, depth, a_type),
        b=operand(rng, n, depth, b_type),
        block=WARPGROUP,
        constants={"MMA": mma, "A": left, "B": right, **constants},
        formats={name: each for name, each in (("a", a_type), ("b", b_type)) if each in _RAW_BITS},
        label=f"{a_type} × {b_type} → {d_type}, A {where}, B {_describe(right)}",
    )


def _tile(rows: int, depth: int, element: str, spelt: str) -> TileFormat:
    if spelt == "registers":
        return TileFormat(rows, depth, element)
    major = spelt.rstrip(string.digits)
    return TileFormat(rows, depth, element, major, int(spelt.removeprefix(major)))


def _describe(tile: TileFormat) -> str:
    return f"{tile.major}-major with " + (f"a {tile.swizzle}-byte swizzle" if tile.swizzle else "no swizzle")


def square_benchmark(side: int, case: Callable[[np.ndarray, np.ndarray], Case]) -> Benchmark:
    return product_benchmark(side, side, side, case)


def product_benchmark(m: int, n: int, k: int, case: Callable[[np.ndarray, np.ndarray], Case]) -> Benchmark:
    """In float16. `case` gives the launch, or the call, for `a` and `b`."""

    def make(rng: Generator) -> Case:
        return case(normal(rng, m, k, dtype=np.float16), normal(rng, n, k, dtype=np.float16))

    return Benchmark(
        work=f"float16, {m}³" if m == n == k else f"float16, {m}×{n}×{k}",
        case=make,
        shape=(m, n),
        reference=lambda case, rows: product(case.a[rows], case.b),
        every=SAMPLED if m > _FEW_ROWS else 1,
        # The result is rounded to float16. Before that, each step of 16 may lose 2 bits of a float32 sum of
        # `k` terms near 1.
        tolerance=Tolerance(relative=2.0**-11, absolute=k / 16 * 2.0**-22 * k),
        libraries={"cuBLAS": lambda torch, out, a, b: torch.matmul(a, b.T, out=out)},
        nbytes=2 * (m * k + n * k + m * n),
        flops=2 * m * n * k,
        tensor_cores=True,
    )

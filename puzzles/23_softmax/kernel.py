"""Puzzle 23 softmax

Compute the softmax of each row: `out[r] = exp(a[r] - m) / exp(a[r] - m).sum()`, where `m` is the
row's maximum. Each row has one warp, and there may be warps to spare. Rows have any length, and
values as large as ±1,000 and more.

- Each element of `a` is read at most 2 times.
- Each thread makes at most 2 × ⌈columns ÷ 32⌉ reads in global memory.

Check it with: warpwise check 23
"""

import math

from numba import cuda, float32

FULL = 0xFFFFFFFF
LOWEST = -3.0e38  # not -inf, since -inf minus -inf is NaN


@cuda.jit(device=True)
def merge(top_a, total_a, top_b, total_b):
    """The maximum and the total of two parts of a row, taken together."""
    # Your code here (about 2 lines): return the new maximum and the new total.


@cuda.jit
def softmax_kernel(out, a):
    row = cuda.grid(1) // 32
    if row >= a.shape[0]:
        return  # the whole warp leaves together
    top, total = float32(LOWEST), float32(0)
    # Your code here (about 8 lines).

"""
A pair (maximum, sum of exponentials relative to it) describes any part of a row, and two pairs
merge in any order. So it is reduced exactly as a plain sum is, in one pass. No argument of `exp` is
ever positive, so nothing overflows.

The usual mistake is to start from minus infinity. Two lanes that have no column then compute `-inf
- (-inf)`, which is NaN, and the butterfly spreads it to the whole row.
"""

import math

from numba import cuda, float32

FULL = 0xFFFFFFFF
LOWEST = -3.0e38  # not -inf, since -inf minus -inf is NaN


@cuda.jit(device=True)
def merge(top_a, total_a, top_b, total_b):
    """The maximum and the total of two parts of a row, taken together."""
    # gap: return the new maximum and the new total
    top = max(top_a, top_b)
    return top, total_a * math.exp(top_a - top) + total_b * math.exp(top_b - top)
    # end gap


@cuda.jit
def softmax_kernel(out, a):
    row = cuda.grid(1) // 32
    if row >= a.shape[0]:
        return  # the whole warp leaves together
    top, total = float32(LOWEST), float32(0)
    # gap
    for col in range(cuda.laneid, a.shape[1], 32):
        top, total = merge(top, total, a[row, col], float32(1))
    for offset in (16, 8, 4, 2, 1):
        other_top = cuda.shfl_xor_sync(FULL, top, offset)
        other_total = cuda.shfl_xor_sync(FULL, total, offset)
        top, total = merge(top, total, other_top, other_total)
    for col in range(cuda.laneid, a.shape[1], 32):
        out[row, col] = math.exp(a[row, col] - top) / total
    # end gap

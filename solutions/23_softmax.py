"""
A pair (maximum, sum of exponentials relative to it) describes any part of a row, and two pairs
merge in any order. So it is reduced exactly as a plain sum is, in one pass. No argument of `exp` is
ever positive, so nothing overflows.

The usual mistake is to start from minus infinity. Two threads that have no column then compute `-inf
- (-inf)`, which is NaN, and the butterfly spreads it to the whole row. Another is to measure
four elements from one that is not their largest, which overflows when they lie far apart.
"""

import math

from numba import cuda, float32, uint32

FULL = 0xFFFFFFFF
MAX_WARPS = 32
THREADS = 512  # in a block
LOWEST = -3.0e38  # not -inf, since -inf minus -inf is NaN


@cuda.jit(device=True, fastmath=True)
def merge(top_a, total_a, top_b, total_b):
    """The maximum and the total of two parts of a row, taken together."""
    # gap: return the new maximum and the new total
    top = max(top_a, top_b)
    return top, total_a * math.exp(top_a - top) + total_b * math.exp(top_b - top)
    # end gap


@cuda.jit(device=True)
def merge_warp(top, total):
    """The same for the pairs of all 32 lanes. Every lane gets the result."""
    # gap
    for offset in (16, 8, 4, 2, 1):
        other_top = cuda.shfl_xor_sync(FULL, top, offset)
        other_total = cuda.shfl_xor_sync(FULL, total, offset)
        top, total = merge(top, total, other_top, other_total)
    return top, total
    # end gap


@cuda.jit(device=True)
def four(a, row, col):
    """Asking for several elements before using any lets their trips to memory overlap."""
    return a[row, col], a[row, col + THREADS], a[row, col + 2 * THREADS], a[row, col + 3 * THREADS]


@cuda.jit(fastmath=True)
def softmax_kernel(out, a):
    pairs = cuda.shared.array((MAX_WARPS, 2), float32)
    row, t, length = uint32(cuda.blockIdx.x), cuda.threadIdx.x, a.shape[1]
    top, total, col = float32(LOWEST), float32(0), uint32(t)  # an unsigned index is cheaper
    while col + 3 * THREADS < length:
        w, x, y, z = four(a, row, col)
        # gap: make one pair of these four, and merge it in
        most = max(w, x, y, z)
        part = math.exp(w - most) + math.exp(x - most) + math.exp(y - most) + math.exp(z - most)
        top, total = merge(top, total, most, part)
        # end gap
        col = uint32(col + 4 * THREADS)
    for rest in range(col, length, THREADS):
        top, total = merge(top, total, a[row, rest], float32(1))  # one element is a pair too
    # gap: merge the pairs of the whole block, and give the result to every thread
    top, total = merge_warp(top, total)
    if cuda.laneid == 0:
        pairs[t // 32, 0], pairs[t // 32, 1] = top, total
    cuda.syncthreads()
    top, total = float32(LOWEST), float32(0)
    if cuda.laneid < THREADS // 32:
        top, total = pairs[cuda.laneid, 0], pairs[cuda.laneid, 1]
    top, total = merge_warp(top, total)
    # end gap
    share, col = float32(1) / total, uint32(t)
    while col + 3 * THREADS < length:
        w, x, y, z = four(a, row, col)
        out[row, col] = math.exp(w - top) * share
        out[row, col + THREADS] = math.exp(x - top) * share
        out[row, col + 2 * THREADS] = math.exp(y - top) * share
        out[row, col + 3 * THREADS] = math.exp(z - top) * share
        col = uint32(col + 4 * THREADS)
    for rest in range(col, length, THREADS):
        out[row, rest] = math.exp(a[row, rest] - top) * share

"""Puzzle 23 softmax

Compute the softmax of each row: `out[r] = exp(a[r] - m) / exp(a[r] - m).sum()`, where `m` is the
row's maximum. Each row has a block of `THREADS` threads, 1 to 32 whole warps; the check tries
several values. Rows have any length, and values as large as ±1,000 and more. The loops are written;
fill the four gaps.

- Each element of `a` is read at most 2 times.
- Each thread makes at most 2 × ⌈columns ÷ threads⌉ reads in global memory.
- Use shuffles to combine the values of a warp's lanes.
- Values are not added up one by one. With n for a block's threads, or 32 if it has fewer, the check
  allows a chain of 4 × log₂ n + 4 additions that join different threads' values, and 6 × log₂ n + 8
  reads of shared memory that have to happen one after another. That is plenty for a tree.

Check it with: warpwise check 23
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
    # Your code here (about 2 lines): return the new maximum and the new total.


@cuda.jit(device=True)
def merge_warp(top, total):
    """The same for the pairs of all 32 lanes. Every lane gets the result."""
    # Your code here (about 5 lines).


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
        # Your code here (about 3 lines): make one pair of these four, and merge it in.
        col = uint32(col + 4 * THREADS)
    for rest in range(col, length, THREADS):
        top, total = merge(top, total, a[row, rest], float32(1))  # one element is a pair too
    # Your code here (about 8 lines): merge the pairs of the whole block, and give the result to every thread.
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

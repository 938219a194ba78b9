"""
The three causes, in the order in which the profile shows them. Every thread's atomic queued for one
cell, so now the block adds up first, and makes one. Rows of 32 words put a whole column of the tile in
one bank, so they are padded to 33. And neighbouring lanes loaded from different rows, so now a warp loads
a row at a time. What is left is limited by DRAM, which means that it is finished.

The usual mistake is to mend what looks bad instead of what the profile names. Until the atomics are gone,
the other two mends change nothing that you could time. (A warp for each row, with no tile at all, is just
as good an answer.)
"""

import math

from numba import cuda, float32

FULL = 0xFFFFFFFF
THREADS = 128
WARPS = THREADS // 32
FEATURES = 32
PADDED = FEATURES + 1


@cuda.jit
def fix_the_slow_kernel(out, a):
    tile = cuda.shared.array((THREADS, PADDED), float32)
    partial = cuda.shared.array(WARPS, float32)
    t = cuda.threadIdx.x
    first = cuda.blockIdx.x * THREADS
    for k in range(THREADS // WARPS):
        r = k * WARPS + t // 32
        tile[r, cuda.laneid] = a[first + r, cuda.laneid] if first + r < len(a) else float32(0)
    cuda.syncthreads()
    squares = float32(0)
    for c in range(FEATURES):
        squares += tile[t, c] * tile[t, c]
    total = math.sqrt(squares)
    for offset in (16, 8, 4, 2, 1):
        total += cuda.shfl_down_sync(FULL, total, offset)
    if cuda.laneid == 0:
        partial[t // 32] = total
    cuda.syncthreads()
    if t == 0:
        for warp in range(1, WARPS):
            total += partial[warp]
        cuda.atomic.add(out, 0, total)

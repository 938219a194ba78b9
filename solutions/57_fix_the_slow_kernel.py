"""
The three causes, in the order in which the profile shows them. Every thread's atomic queued for one
cell, so now the block adds up first, and makes one. Rows of 32 words put a whole column of the tile in
one bank, so they are padded to 33. And neighbouring lanes loaded from different rows, so now they load
neighbouring elements. Single floats would pass; vectors keep enough in flight to reach DRAM's limit.

The usual mistake is to mend what looks bad instead of what the profile names. Until the atomics are gone,
the other two mends change nothing that you could time. (A warp for each row, with no tile at all, is just
as good an answer.)
"""

import math

from numba import cuda, float32

from warpwise.ptx import ld_global_v4, unrolled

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
    for k in unrolled(FEATURES // 4):
        r, c = divmod(4 * (k * THREADS + t), FEATURES)
        four = (float32(0), float32(0), float32(0), float32(0))
        if first + r < len(a):
            four = ld_global_v4(a, (first + r, c))
        tile[r, c], tile[r, c + 1], tile[r, c + 2], tile[r, c + 3] = four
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

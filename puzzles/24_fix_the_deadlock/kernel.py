"""Puzzle 24 fix_the_deadlock

This kernel is meant to give each element the sum of all the other elements in its block. Blocks of
1 to 8 whole warps cover `a`. In two places, threads wait for others that never come. Repair both.

- Each thread makes at most 1 read in global memory.
- Each thread makes at most 1 write in global memory.
- Values are not added up one by one. With n for a block's threads, or 32 if it has fewer, the check
  allows a chain of 4 × log₂ n + 4 additions that join different threads' values, and 6 × log₂ n + 8
  reads of shared memory that have to happen one after another. That is plenty for a tree.

Check it with: warpwise check 24
"""

from numba import cuda, float32

FULL = 0xFFFFFFFF
MAX_WARPS = 8


@cuda.jit
def fix_the_deadlock_kernel(out, a):
    partial = cuda.shared.array(MAX_WARPS, float32)
    whole = cuda.shared.array(1, float32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)
    value = a[i] if i < a.size else float32(0)

    total = value
    for offset in (16, 8, 4, 2, 1):
        if cuda.laneid < offset:
            total += cuda.shfl_down_sync(FULL, total, offset)
    if cuda.laneid == 0:
        partial[t // 32] = total
    cuda.syncthreads()

    if t == 0:
        total = float32(0)
        for warp in range(cuda.blockDim.x // 32):
            total += partial[warp]
        whole[0] = total
        cuda.syncthreads()

    if i < a.size:
        out[i] = whole[0] - value

"""
Both faults had the same form: a call that waits for a group stood in a branch that only part of the
group takes. The tree in shared memory needs `if t < stride`, but with shuffles the upper lanes have
to take part, because they are the ones that give.

The usual mistake is to shrink the mask to fit the branch. That ends the waiting, but the shuffle
then reads from lanes outside the mask, and gets garbage.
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

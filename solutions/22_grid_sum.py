"""
Each level uses the cheapest way that its threads have of talking: a register, then shuffles, then
shared memory, then one atomic. A block has at most 32 warps, so their sums fit in one warp.

The usual mistake is to read all 32 cells of `partial` when the block has fewer warps. Also mind
that blocks reach the atomic in any order, so on ordinary data the last bits of a float sum vary
from run to run.
"""

from numba import cuda, float32

FULL = 0xFFFFFFFF
MAX_WARPS = 32


@cuda.jit(device=True)
def warp_total(value):
    """The sum over the warp, in every lane. All 32 lanes must call it."""
    for offset in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(FULL, value, offset)
    return value


@cuda.jit
def grid_sum_kernel(out, a):
    partial = cuda.shared.array(MAX_WARPS, float32)
    t = cuda.threadIdx.x
    # gap
    total = float32(0)
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        total += a[i]
    total = warp_total(total)
    if cuda.laneid == 0:
        partial[t // 32] = total
    cuda.syncthreads()
    if t < 32:
        total = warp_total(partial[t] if t < cuda.blockDim.x // 32 else float32(0))
        if t == 0:
            cuda.atomic.add(out, 0, total)
    # end gap

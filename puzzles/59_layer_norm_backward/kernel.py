"""Puzzle 59 layer_norm_backward

`grad` is the gradient of puzzle 48's `out`. Find the gradients of its inputs, by the lesson's
formulas: `a_grad`, and `weight_grad` and `bias_grad`, which start at zero. A block has 1 to 16
whole warps, and takes any number of rows. A row's length is a multiple of 4, and at most `OWN` for
each thread. Its mean may be hundreds of times its spread, and its variance may be zero.

- Each element of `a` is read at most once.
- Each element of `grad` is read at most once.
- Each element of `a_grad` is written only once.
- Each block makes at most 2 × columns atomics in global memory.
- The accesses to `a` and `grad` and `a_grad` are coalesced: they move at most 1.5 times as many
  sectors as they fill.

Check it with: warpwise check 59
"""

import math

from numba import cuda, float32

from warpwise.ptx import ld_global_v4, st_global_v4, unrolled

FULL = 0xFFFFFFFF
MAX_WARPS = 16
VECTORS = 2  # of 4 columns, for each thread
OWN = 4 * VECTORS
EPSILON = float32(1e-5)


@cuda.jit(device=True)
def block_total(value, partial):
    """The sum over the block, in every thread. Two calls in a row need different shared arrays."""
    for offset in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(FULL, value, offset)
    if cuda.laneid == 0:
        partial[cuda.threadIdx.x // 32] = value
    cuda.syncthreads()
    value = partial[cuda.laneid] if cuda.laneid < cuda.blockDim.x // 32 else float32(0)
    for offset in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(FULL, value, offset)
    return value


@cuda.jit(device=True)
def column_of(k):
    """This thread's column number `k`, of its `OWN`. They come in vectors, as in puzzle 48."""
    return 4 * (cuda.threadIdx.x + k // 4 * cuda.blockDim.x) + k % 4


@cuda.jit(device=True)
def load_own(own, row):
    """Beyond the end of the row, it gives zeros."""
    for k in unrolled(0, OWN, 4):
        four = (float32(0), float32(0), float32(0), float32(0))
        if column_of(k) < row.size:
            four = ld_global_v4(row, column_of(k))
        own[k], own[k + 1], own[k + 2], own[k + 3] = four


@cuda.jit(device=True)
def store_own(row, own):
    for k in unrolled(0, OWN, 4):
        if column_of(k) < row.size:
            st_global_v4(row, column_of(k), (own[k], own[k + 1], own[k + 2], own[k + 3]))


@cuda.jit(launch_bounds=32 * MAX_WARPS)
def layer_norm_backward_kernel(a_grad, weight_grad, bias_grad, grad, a, weight):
    partial = cuda.shared.array((4, MAX_WARPS), float32)
    x, g, w = cuda.local.array(OWN, float32), cuda.local.array(OWN, float32), cuda.local.array(OWN, float32)
    weight_sum, bias_sum = cuda.local.array(OWN, float32), cuda.local.array(OWN, float32)
    rows, columns = a.shape
    load_own(w, weight)
    for k in unrolled(OWN):
        weight_sum[k], bias_sum[k] = 0, 0
    for row in range(cuda.blockIdx.x, rows, cuda.gridDim.x):
        load_own(x, a[row])
        load_own(g, grad[row])
        # Your code here (about 11 lines): normalise `x`, as in puzzle 48.
        # Your code here (about 12 lines): add to `weight_sum` and `bias_sum`, find the two means, and store
        # this row of `a_grad`.
    # Your code here (about 4 lines): add the two sums to `weight_grad` and `bias_grad`.

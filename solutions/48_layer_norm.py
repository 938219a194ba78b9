"""
The row is read once and then lives in the block's registers, so the kernel moves no more bytes than a
copy. Because it is still there, the variance can be taken about the mean, which loses no digits.

The usual mistakes are to take the variance as `mean(x²) - mean(x)²`, which is garbage in float32 when
the mean is large, and to let the unused vectors add `(0 - mean)²` to it.
"""

import math

from numba import cuda, float32

from warpwise.ptx import ld_global_v4, st_global_v4, unrolled

FULL = 0xFFFFFFFF
MAX_WARPS = 32
VECTORS = 4  # for each thread
EPSILON = float32(1e-5)


@cuda.jit(device=True)
def block_total(value, partial):
    """The sum over the block, in every thread. Each call needs a shared array of its own."""
    for offset in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(FULL, value, offset)
    if cuda.laneid == 0:
        partial[cuda.threadIdx.x // 32] = value
    cuda.syncthreads()
    value = partial[cuda.laneid] if cuda.laneid < cuda.blockDim.x // 32 else float32(0)
    for offset in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(FULL, value, offset)
    return value


@cuda.jit
def layer_norm_kernel(out, a, weight, bias):
    partial = cuda.shared.array((2, MAX_WARPS), float32)
    mine = cuda.local.array((VECTORS, 4), float32)
    row, columns = cuda.blockIdx.x, a.shape[1]
    first, stride = 4 * cuda.threadIdx.x, 4 * cuda.blockDim.x  # vector v starts at first + v * stride
    # gap: load this thread's vectors into `mine`, and find the row's mean
    total = float32(0)
    for v in unrolled(VECTORS):
        x = (float32(0), float32(0), float32(0), float32(0))
        if first + v * stride < columns:
            x = ld_global_v4(a, (row, first + v * stride))
        mine[v, 0], mine[v, 1], mine[v, 2], mine[v, 3] = x
    for v in unrolled(VECTORS):
        total += mine[v, 0] + mine[v, 1] + mine[v, 2] + mine[v, 3]
    mean = block_total(total, partial[0]) / float32(columns)
    # end gap
    # gap: find the variance
    squares = float32(0)
    for v in unrolled(VECTORS):
        for j in unrolled(4):
            mine[v, j] -= mean
            if first + v * stride < columns:
                squares += mine[v, j] * mine[v, j]
    variance = block_total(squares, partial[1]) / float32(columns)
    # end gap
    # gap: scale, shift and store
    scale = float32(1) / math.sqrt(variance + EPSILON)
    for v in unrolled(VECTORS):
        at = first + v * stride
        if at < columns:
            w, b = ld_global_v4(weight, at), ld_global_v4(bias, at)
            y0, y1 = mine[v, 0] * scale * w[0] + b[0], mine[v, 1] * scale * w[1] + b[1]
            y2, y3 = mine[v, 2] * scale * w[2] + b[2], mine[v, 3] * scale * w[3] + b[3]
            st_global_v4(out, (row, at), (y0, y1, y2, y3))
    # end gap

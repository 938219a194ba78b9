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
        total = float32(0)
        for k in unrolled(OWN):
            total += x[k]
        mean = block_total(total, partial[0]) / float32(columns)
        squares = float32(0)
        for k in unrolled(OWN):
            if column_of(k) < columns:
                x[k] -= mean
                squares += x[k] * x[k]
        scale = float32(1) / math.sqrt(block_total(squares, partial[1]) / float32(columns) + EPSILON)
        g_sum, gx_sum = float32(0), float32(0)
        for k in unrolled(OWN):
            x[k] *= scale
            bias_sum[k] += g[k]
            weight_sum[k] += g[k] * x[k]
            g[k] *= w[k]
            g_sum += g[k]
            gx_sum += g[k] * x[k]
        g_mean = block_total(g_sum, partial[2]) / float32(columns)
        gx_mean = block_total(gx_sum, partial[3]) / float32(columns)
        for k in unrolled(OWN):
            g[k] = scale * (g[k] - g_mean - x[k] * gx_mean)
        store_own(a_grad[row], g)
    for k in unrolled(OWN):
        if column_of(k) < columns:
            cuda.atomic.add(weight_grad, column_of(k), weight_sum[k])
            cuda.atomic.add(bias_grad, column_of(k), bias_sum[k])

import math

import numpy as np
from numba import cuda, float32, int32, int64, uint32, uint64

FULL = 0xFFFFFFFF


@cuda.jit(device=True)
def total(v, p):
    for o in (16, 8, 4, 2, 1):
        v += cuda.shfl_xor_sync(FULL, v, o)
    cuda.syncthreads()
    if cuda.laneid == 0:
        p[cuda.threadIdx.x // 32] = v
    cuda.syncthreads()
    v = float32(0)
    for k in range(cuda.blockDim.x // 32):
        v += p[k]
    return v


@cuda.jit(launch_bounds=512)
def layer_norm_backward_kernel(a_grad, weight_grad, bias_grad, grad, a, weight):
    p = cuda.shared.array(16, float32)
    x = cuda.local.array(8, float32)
    g = cuda.local.array(8, float32)
    ws = cuda.local.array(8, float32)
    bs = cuda.local.array(8, float32)
    R, C = a.shape
    t, B, n = cuda.threadIdx.x, cuda.blockDim.x, float32(C)
    for k in range(8):
        ws[k] = 0
        bs[k] = 0
    for r in range(cuda.blockIdx.x, R, cuda.gridDim.x):
        s = float32(0)
        for k in range(8):
            if t + k * B < C:
                x[k] = a[r, t + k * B]
                g[k] = grad[r, t + k * B]
                s += x[k]
        mean = total(s, p) / n
        s = float32(0)
        for k in range(8):
            if t + k * B < C:
                s += (x[k] - mean) * (x[k] - mean)
        sc = float32(1) / math.sqrt(total(s, p) / n + float32(1e-5))
        s = float32(0)
        u = float32(0)
        for k in range(8):
            if t + k * B < C:
                x[k] = (x[k] - mean) * sc
                bs[k] += g[k]
                ws[k] += g[k] * x[k]
                g[k] *= weight[t + k * B]
                s += g[k]
                u += g[k] * x[k]
        s = total(s, p) / n
        u = total(u, p) / n
        for k in range(8):
            if t + k * B < C:
                a_grad[r, t + k * B] = sc * (g[k] - s - x[k] * u)
    for k in range(8):
        if t + k * B < C:
            cuda.atomic.add(weight_grad, t + k * B, ws[k])
            cuda.atomic.add(bias_grad, t + k * B, bs[k])

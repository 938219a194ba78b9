import math

import numpy as np
from numba import cuda, float32, int32, int64, uint32, uint64

FULL = 0xFFFFFFFF

T = 512


@cuda.jit(device=True)
def warp_scan(v):
    for o in (1, 2, 4, 8, 16):
        u = cuda.shfl_up_sync(FULL, v, o)
        if cuda.laneid >= o:
            v = int32(v + u)
    return v


@cuda.jit(device=True)
def block_scan(v):
    s = cuda.shared.array(32, int32)
    wp = cuda.threadIdx.x // 32
    v = warp_scan(v)
    if cuda.laneid == 31:
        s[wp] = v
    cuda.syncthreads()
    if wp == 0:
        s[cuda.laneid] = warp_scan(s[cuda.laneid] if cuda.laneid < cuda.blockDim.x // 32 else int32(0))
    cuda.syncthreads()
    if wp > 0:
        v = int32(v + s[wp - 1])
    return v


@cuda.jit
def lookback(a, state, ticket):
    sh = cuda.shared.array(2, int32)
    t = cuda.threadIdx.x
    if t == 0:
        sh[0] = cuda.atomic.add(ticket, 0, 1)
    cuda.syncthreads()
    b = sh[0]
    i = b * T + t
    v = block_scan(a[i] if i < a.size else int32(0))
    if t == T - 1:
        cuda.atomic.exch(state, b, (int64(v) << 2) | 1)
        p = int64(0)
        j = b - 1
        while j >= 0:
            s = cuda.atomic.add(state, j, 0)
            if s & 3 != 0:
                p += s >> 2
                if s & 3 == 2:
                    break
                j -= 1
        cuda.atomic.exch(state, b, ((p + v) << 2) | 2)
        sh[1] = p
    cuda.syncthreads()
    if i < a.size:
        a[i] = v + sh[1]


def device_scan(a):
    d = cuda.to_device(a)
    b = (a.size + T - 1) // T
    lookback[b, T](d, cuda.to_device(np.zeros(b, np.int64)), cuda.to_device(np.zeros(1, np.int32)))
    return d.copy_to_host()

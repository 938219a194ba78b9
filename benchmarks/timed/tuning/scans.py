"""Running totals within each stretch of 512 elements."""

import numpy as np
from numba import cuda, int32

from benchmarks.timed.case import family
from benchmarks.timed.data import ALL_LANES, ints, zeros


@cuda.jit
def hillis_steele(out, a):
    s = cuda.shared.array(512, int32)
    i, t = cuda.grid(1), cuda.threadIdx.x
    s[t] = a[i]
    step = 1
    while step < 512:
        cuda.syncthreads()
        before = s[t - step] if t >= step else 0
        cuda.syncthreads()
        s[t] += before
        step *= 2
    out[i] = s[t]


@cuda.jit
def brent_kung(out, a):
    s = cuda.shared.array(512, int32)
    t, first = cuda.threadIdx.x, 512 * cuda.blockIdx.x
    s[t], s[t + 256] = a[first + t], a[first + t + 256]
    step = 1
    while step <= 256:
        cuda.syncthreads()
        j = (t + 1) * 2 * step - 1
        if j < 512:
            s[j] += s[j - step]
        step *= 2
    step = 128
    while step >= 1:
        cuda.syncthreads()
        j = (t + 1) * 2 * step - 1
        if j + step < 512:
            s[j + step] += s[j]
        step //= 2
    cuda.syncthreads()
    out[first + t], out[first + t + 256] = s[t], s[t + 256]


@cuda.jit(device=True)
def warp_scan(value):
    for step in (1, 2, 4, 8, 16):
        before = cuda.shfl_up_sync(ALL_LANES, value, step)
        if cuda.laneid >= step:
            value = int32(value + before)
    return value


@cuda.jit
def two_level_shuffles(out, a):
    totals = cuda.shared.array(16, int32)
    i, warp, lane = cuda.grid(1), cuda.threadIdx.x // 32, cuda.laneid
    value = warp_scan(a[i])
    if lane == 31:
        totals[warp] = value
    cuda.syncthreads()
    if warp == 0:
        scanned = warp_scan(totals[lane] if lane < 16 else int32(0))
        if lane < 16:
            totals[lane] = scanned
    cuda.syncthreads()
    out[i] = value + (totals[warp - 1] if warp > 0 else 0)


@family(
    scan_hillis_steele=(hillis_steele, 512),
    scan_brent_kung=(brent_kung, 256),
    scan_shuffles=(two_level_shuffles, 512),
)
def scan(scale, kernel, threads):
    n = 2**24 // scale
    return kernel, n // 512, threads, (zeros(n, dtype=np.int32), ints(100, n))

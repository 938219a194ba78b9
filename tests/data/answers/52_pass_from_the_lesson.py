import numpy as np
from numba import cuda, int32

SCAN = 256


@cuda.jit
def scan_tiles(a, sums):
    cache = cuda.shared.array(SCAN, int32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    cache[t] = a[i] if i < a.size else 0
    cuda.syncthreads()
    offset = 1
    while offset < SCAN:
        v = cache[t - offset] if t >= offset else 0
        cuda.syncthreads()
        cache[t] += v
        cuda.syncthreads()
        offset *= 2
    if i < a.size:
        a[i] = cache[t]
    if t == SCAN - 1:
        sums[cuda.blockIdx.x] = cache[t]


@cuda.jit
def add_carry(a, sums):
    i = cuda.grid(1)
    if i < a.size and cuda.blockIdx.x > 0:
        a[i] += sums[cuda.blockIdx.x - 1]


def scan_in_place(d):
    tiles = (d.size + SCAN - 1) // SCAN
    sums = cuda.device_array(tiles, np.int32)
    scan_tiles[tiles, SCAN](d, sums)
    if tiles > 1:
        scan_in_place(sums)
        add_carry[tiles, SCAN](d, sums)


def device_scan(a):
    d = cuda.to_device(a)
    scan_in_place(d)
    return d.copy_to_host()

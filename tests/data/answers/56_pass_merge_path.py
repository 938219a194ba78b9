import math

import numpy as np
from numba import cuda, float32, int32, int64, uint32, uint64

FULL = 0xFFFFFFFF

IT = 7


@cuda.jit
def products(p, v, c, x):
    j = cuda.grid(1)
    if j < v.size:
        p[j] = v[j] * x[c[j]]


@cuda.jit
def merge(out, p, s):
    n = out.size
    d = cuda.grid(1) * IT
    if d >= n + p.size:
        return
    lo, hi = max(0, d - p.size), min(d, n)
    while lo < hi:
        m = (lo + hi) // 2
        if s[m + 1] <= d - m - 1:
            lo = m + 1
        else:
            hi = m
    row, j, t = lo, d - lo, float32(0)
    for _ in range(IT):
        if row < n:
            if j < s[row + 1]:
                t += p[j]
                j += 1
            else:
                cuda.atomic.add(out, row, t)
                t = float32(0)
                row += 1
    if row < n:
        cuda.atomic.add(out, row, t)


def sparse_product(values, columns, starts, x):
    n = starts.size - 1
    out = cuda.to_device(np.zeros(n, np.float32))
    p = cuda.device_array_like(values)
    products[(values.size + 255) // 256, 256](p, *map(cuda.to_device, (values, columns, x)))
    merge[(n + values.size) // (IT * 128) + 1, 128](out, p, cuda.to_device(starts))
    return out.copy_to_host()

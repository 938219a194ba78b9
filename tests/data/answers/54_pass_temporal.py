import math

import numpy as np
from numba import cuda, float32, int32, int64, uint32, uint64

FULL = 0xFFFFFFFF

RATE = float32(0.2)
K = 4
S = 32
B = S - 2 * K


@cuda.jit
def many(new, old, n):
    s = cuda.shared.array((2, S, S), float32)
    R, C = old.shape
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    r, c = cuda.blockIdx.y * B - K + y, cuda.blockIdx.x * B - K + x
    inside = 0 <= r < R and 0 <= c < C
    v = old[r, c] if inside else float32(0)
    for k in range(n):
        s[k & 1, y, x] = v
        cuda.syncthreads()
        if 0 < r < R - 1 and 0 < c < C - 1 and 0 < x < S - 1 and 0 < y < S - 1:
            t = s[k & 1]
            v += RATE * (t[y - 1, x] + t[y + 1, x] + t[y, x - 1] + t[y, x + 1] - float32(4) * v)
    if inside and K <= x < S - K and K <= y < S - K:
        new[r, c] = v


def heat(plate, steps):
    p, q = cuda.to_device(plate), cuda.device_array_like(plate)
    g = ((plate.shape[1] + B - 1) // B, (plate.shape[0] + B - 1) // B)
    while steps > 0:
        many[g, (S, S)](q, p, min(K, steps))
        steps -= K
        p, q = q, p
    return p.copy_to_host()

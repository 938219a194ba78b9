import math

import numpy as np
from numba import cuda, float32, int32, int64, uint32, uint64

FULL = 0xFFFFFFFF

C = 128


@cuda.jit
def up(a, t):
    c = cuda.grid(1)
    if c < t.size:
        s = 0
        for i in range(c * C, min(a.size, c * C + C)):
            s += a[i]
            a[i] = s
        t[c] = s


@cuda.jit
def down(a, t):
    i = cuda.grid(1)
    if C <= i < a.size:
        a[i] += t[i // C - 1]


def scan(d):
    t = cuda.device_array((d.size + C - 1) // C, np.int32)
    up[(t.size + 63) // 64, 64](d, t)
    if t.size > 1:
        scan(t)
        down[(d.size + 255) // 256, 256](d, t)


def device_scan(a):
    d = cuda.to_device(a)
    scan(d)
    return d.copy_to_host()

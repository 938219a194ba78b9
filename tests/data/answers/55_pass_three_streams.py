import math

import numpy as np
from numba import cuda, float32, int32, int64, uint32, uint64

FULL = 0xFFFFFFFF


@cuda.jit
def diff(o, a, lo, hi):
    i = lo + cuda.grid(1)
    if i < hi:
        o[i] = a[i] - a[i - 1] if i > 0 else a[i]


def overlap(a):
    n = a.size
    h, res = cuda.pinned_array(n, np.float32), cuda.pinned_array(n, np.float32)
    h[:] = a
    d, o = cuda.device_array(n, np.float32), cuda.device_array(n, np.float32)
    up, run, down = cuda.stream(), cuda.stream(), cuda.stream()
    c = -(-n // 8)
    for lo in range(0, n, c):
        hi = min(n, lo + c)
        d[lo:hi].copy_to_device(h[lo:hi], up)
        e = cuda.event(timing=False)
        e.record(up)
        e.wait(run)
        diff[(hi - lo + 255) // 256, 256, run](o, d, lo, hi)
        e = cuda.event(timing=False)
        e.record(run)
        e.wait(down)
        o[lo:hi].copy_to_host(res[lo:hi], down)
    down.synchronize()
    return res

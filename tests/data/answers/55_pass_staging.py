import math

import numpy as np
from numba import cuda, float32, int32, int64, uint32, uint64

FULL = 0xFFFFFFFF


@cuda.jit
def diff(o, a):
    i = cuda.grid(1)
    if i < o.size:
        o[i] = a[i + 1] - a[i]


def overlap(a):
    n = a.size
    c = 32768
    res = np.empty(n, np.float32)
    st = [cuda.stream() for _ in range(2)]
    hi_ = [cuda.pinned_array(c + 1, np.float32) for _ in st]
    ho = [cuda.pinned_array(c, np.float32) for _ in st]
    di = [cuda.device_array(c + 1, np.float32, stream=s) for s in st]
    do = [cuda.device_array(c, np.float32, stream=s) for s in st]
    pend = [None, None]

    def drain(b):
        if pend[b]:
            st[b].synchronize()
            lo, m = pend[b]
            res[lo : lo + m] = ho[b][:m]

    for k, lo in enumerate(range(0, n, c)):
        b, m = k % 2, min(c, n - lo)
        drain(b)
        hi_[b][0] = a[lo - 1] if lo else 0
        hi_[b][1 : m + 1] = a[lo : lo + m]
        di[b][: m + 1].copy_to_device(hi_[b][: m + 1], stream=st[b])
        diff[(m + 127) // 128, 128, st[b]](do[b][:m], di[b])
        do[b][:m].copy_to_host(ho[b][:m], stream=st[b])
        pend[b] = lo, m
    drain(0)
    drain(1)
    return res

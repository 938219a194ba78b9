import math

import numpy as np
from numba import cuda, float32, int32, int64, uint32, uint64

FULL = 0xFFFFFFFF


@cuda.jit
def fix_the_slow_kernel(out, a):
    part = cuda.shared.array(4, float32)
    wp = cuda.threadIdx.x // 32
    tot = float32(0)
    for k in range(32):
        r = cuda.blockIdx.x * 128 + k * 4 + wp
        v = a[r, cuda.laneid] if r < a.shape[0] else float32(0)
        v *= v
        for o in (16, 8, 4, 2, 1):
            v += cuda.shfl_xor_sync(FULL, v, o)
        tot += math.sqrt(v)
    if cuda.laneid == 0:
        cuda.atomic.add(out, 0, tot)

import math

import numpy as np
from numba import cuda, float32, int32, int64, uint32, uint64

FULL = 0xFFFFFFFF


@cuda.jit
def spmv(out, v, c, rows, x):
    j = cuda.grid(1)
    if j < v.size:
        cuda.atomic.add(out, rows[j], v[j] * x[c[j]])


def sparse_product(values, columns, starts, x):
    n = starts.size - 1
    rows = np.repeat(np.arange(n, dtype=np.int32), np.diff(starts))
    out = cuda.to_device(np.zeros(n, np.float32))
    spmv[(values.size + 255) // 256, 256](out, *map(cuda.to_device, (values, columns, rows, x)))
    return out.copy_to_host()

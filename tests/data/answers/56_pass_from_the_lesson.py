import numpy as np
from numba import cuda, float32


@cuda.jit
def rows_kernel(out, values, columns, starts, x):
    row, lane = cuda.grid(1) // 32, cuda.laneid
    if row < out.size:
        total = float32(0)
        for j in range(starts[row] + lane, starts[row + 1], 32):
            total += values[j] * x[columns[j]]
        for offset in (16, 8, 4, 2, 1):
            total += cuda.shfl_down_sync(0xFFFFFFFF, total, offset)
        if lane == 0:
            out[row] = total


def sparse_product(values, columns, starts, x):
    rows = starts.size - 1
    out = cuda.device_array(rows, np.float32)
    rows_kernel[(rows + 3) // 4, 128](out, *[cuda.to_device(v) for v in (values, columns, starts, x)])
    return out.copy_to_host()

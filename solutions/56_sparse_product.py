"""
A warp takes a row, so its lanes read neighbouring values and share a long row 32 ways. Warps finish
at very different times, but that costs little: an SM simply starts another block. All the lanes of a
warp have the same row, so they pass the guard together, and the shuffles have all 32.

The usual mistakes are to size the grid for one thread a row, to take the number of rows from `x`, which
has one element for each column, and to leave the result of an empty row unwritten.
"""

import numpy as np
from numba import cuda, float32

# gap: your kernel
FULL = 0xFFFFFFFF
WARPS = 4  # in a block


@cuda.jit
def row_per_warp(out, values, columns, starts, x):
    row = cuda.grid(1) // 32
    if row < out.size:
        total = float32(0)
        for j in range(starts[row] + cuda.laneid, starts[row + 1], 32):
            total += values[j] * x[columns[j]]
        for offset in (16, 8, 4, 2, 1):
            total += cuda.shfl_down_sync(FULL, total, offset)
        if cuda.laneid == 0:
            out[row] = total


# end gap


def sparse_product(values, columns, starts, x):
    # gap
    rows = starts.size - 1
    out = cuda.device_array(rows, np.float32)
    inputs = [cuda.to_device(array) for array in (values, columns, starts, x)]
    row_per_warp[(rows + WARPS - 1) // WARPS, 32 * WARPS](out, *inputs)
    return out.copy_to_host()
    # end gap

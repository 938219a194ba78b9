"""
Each thread owns one output cell and fetches what that cell needs. Many threads read the same input,
which is always safe: trouble starts only when one of them writes.

The usual mistake is to index `row` by the row number. It is one row of values, so the column picks
from it.
"""

from numba import cuda


@cuda.jit
def broadcast_kernel(out, column, row):
    # gap
    r = cuda.threadIdx.y
    c = cuda.threadIdx.x
    if r < out.shape[0] and c < out.shape[1]:
        out[r, c] = column[r] + row[c]
    # end gap

"""
Each axis is numbered as in puzzle 06, on its own. Exactly one thread reads and writes each cell, so
changing it in place is safe.

The usual mistake is `row, col = cuda.grid(2)`. It gives `x` first, and the grid was sized with `x`
along the columns, so part of the matrix is never reached.
"""

from numba import cuda


@cuda.jit
def blocks_2d_kernel(a):
    # gap
    col, row = cuda.grid(2)
    if row < a.shape[0] and col < a.shape[1]:
        a[row, col] += 1
    # end gap

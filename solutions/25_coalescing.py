"""
Consecutive threads take consecutive elements, so a warp's 32 floats fill 4 sectors, or one or two
more where it crosses the end of a row. Giving each warp a row, with its lanes striding along it, is
as good.

The usual mistake is to give each thread a contiguous piece, which is right for a CPU's cache. On a
GPU what counts is where the 32 lanes are at the same moment, not where one thread goes next.
"""

from numba import cuda


@cuda.jit
def coalescing_kernel(out, a):
    rows, columns = a.shape
    # gap
    for k in range(cuda.grid(1), rows * columns, cuda.gridsize(1)):
        row, col = k // columns, k % columns
        out[row, col] = a[rows - 1 - row, col]
    # end gap

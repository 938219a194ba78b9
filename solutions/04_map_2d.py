"""
A thread is inside the matrix only if both its row and its column are, so the guard needs `and`.

The usual mistake is `a[x, y]`. Launches are written `(x, y)`, but arrays are indexed `[row,
column]`, which is `[y, x]`. A square matrix hides the slip, so none of the cases is square.
"""

from numba import cuda


@cuda.jit
def map_2d_kernel(out, a):
    # gap
    row = cuda.threadIdx.y
    col = cuda.threadIdx.x
    if row < a.shape[0] and col < a.shape[1]:
        out[row, col] = a[row, col] + 10
    # end gap

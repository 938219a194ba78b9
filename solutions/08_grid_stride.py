"""
In each round the grid covers the next `gridsize` elements, so every element is visited once, and no
thread does more than one element more than another. A thread that starts past the end loops zero
times.

The usual mistake is to stride by `blockDim.x`. That is right for one block; with several, they redo
each other's work.
"""

from numba import cuda


@cuda.jit
def grid_stride_kernel(out, a, b):
    # gap
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        out[i] = a[i] + b[i]
    # end gap

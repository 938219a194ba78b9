"""
Each thread moves one element, and the remainder takes the last one round to the front.

The usual mistake is to leave the remainder out, so that the last thread writes past the end.
"""

from numba import cuda


@cuda.jit
def rotate_kernel(out, a):
    i = cuda.grid(1)
    # gap
    if i < a.size:
        out[(i + 1) % a.size] = a[i]
    # end gap

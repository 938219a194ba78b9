"""
Each thread has its own `i`, so the same line reaches a different element in each. No two threads
touch the same cell, so it does not matter which runs first.

The usual mistake is to write the `for` loop anyway. The result is right, but then every thread does
all the work.
"""

from numba import cuda


@cuda.jit
def map_kernel(out, a):
    i = cuda.threadIdx.x
    # gap
    out[i] = a[i] + 10
    # end gap

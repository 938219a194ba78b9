"""
One index picks matching elements from all three arrays. The sum is made in the thread's own
registers and written once.

The usual mistake is `out[i] += ...`. An output does not start at zero, so that adds to garbage.
"""

from numba import cuda


@cuda.jit
def zip_kernel(out, a, b):
    # gap
    i = cuda.threadIdx.x
    out[i] = a[i] + b[i]
    # end gap

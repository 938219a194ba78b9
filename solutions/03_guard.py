"""
The spare threads fail the test and finish at once. The read has to be under the guard as well as
the write.

The usual mistake is `i <= size`, which lets one thread too many through. On a card that often seems
to work, until the cell beyond the array belongs to something else.
"""

from numba import cuda


@cuda.jit
def guard_kernel(out, a, size):
    i = cuda.threadIdx.x
    # gap
    if i < size:
        out[i] = a[i] + 10
    # end gap

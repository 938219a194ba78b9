"""
Each round moves the old total to the new maximum, and adds the new element's power. If the maximum has not
changed, the factor is `exp(0)`, which is 1, so no `if` is needed.

The usual mistake is to update `top` first, after which the old maximum is gone and the factor is always 1.
"""

import math

from numba import cuda, float32

LOWEST = -3.0e38  # about the lowest float32


@cuda.jit
def running_pair_kernel(tops, totals, a):
    row = cuda.threadIdx.x
    top, total = float32(LOWEST), float32(0)  # the pair of no elements at all
    for col in range(a.shape[1]):
        x = a[row, col]
        # gap: take x into the pair
        new_top = max(top, x)
        total = total * math.exp(top - new_top) + math.exp(x - new_top)
        top = new_top
        # end gap
    tops[row], totals[row] = top, total

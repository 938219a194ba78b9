"""
Both totals are moved to the larger maximum, and then they can be added. The order of merging makes no
difference, so the butterfly works as it does for a sum, with two shuffles in each round.

The usual mistake is to change `top` before fetching the partner's total, or to add totals that are measured
from different maxima.
"""

import math

from numba import cuda

FULL = 0xFFFFFFFF


@cuda.jit
def warp_pair_kernel(row_top, row_total, tops, totals):
    lane = cuda.laneid
    top, total = tops[lane], totals[lane]
    for offset in (16, 8, 4, 2, 1):
        # gap: fetch the partner's pair, and merge it into this lane's
        other_top = cuda.shfl_xor_sync(FULL, top, offset)
        other_total = cuda.shfl_xor_sync(FULL, total, offset)
        new_top = max(top, other_top)
        total = total * math.exp(top - new_top) + other_total * math.exp(other_top - new_top)
        top = new_top
        # end gap
    row_top[lane], row_total[lane] = top, total

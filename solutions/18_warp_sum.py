"""
Shuffling down folds the upper half onto the lower, so the sum ends in lane 0; the other lanes are
left with numbers that mean nothing. In the butterfly the two lanes of each pair swap, so both get
the pair's sum, and after five steps every lane has the total. That makes the first loop unnecessary
here, but it is the form that you will see most often.

The usual mistake is to put the shuffles under `if i < a.size`. The lanes past the end then never
take part, and those that ask them for a value get garbage.
"""

from numba import cuda, float32

FULL = 0xFFFFFFFF


@cuda.jit
def warp_sum_kernel(totals, others, a):
    i = cuda.grid(1)
    value = a[i] if i < a.size else float32(0)
    # gap
    down = value
    for offset in (16, 8, 4, 2, 1):
        down += cuda.shfl_down_sync(FULL, down, offset)
    if cuda.laneid == 0 and i < a.size:
        totals[i // 32] = down

    across = value
    for offset in (16, 8, 4, 2, 1):
        across += cuda.shfl_xor_sync(FULL, across, offset)
    if i < a.size:
        others[i] = across - value
    # end gap

"""
These are the steps of puzzle 15. A shuffle reads from all lanes at one moment, so the two barriers
a step are not needed.

The usual mistakes are to add what the shuffle returns in every lane, which doubles the first lanes'
values, and to cure that by putting the shuffle itself under the `if`, which takes away the very
lanes that the others read from.
"""

from numba import cuda, float32

FULL = 0xFFFFFFFF


@cuda.jit
def warp_scan_kernel(out, a):
    i = cuda.grid(1)
    # gap
    total = a[i] if i < a.size else float32(0)
    for offset in (1, 2, 4, 8, 16):
        earlier = cuda.shfl_up_sync(FULL, total, offset)
        if cuda.laneid >= offset:
            total += earlier
    if i < a.size:
        out[i] = total
    # end gap

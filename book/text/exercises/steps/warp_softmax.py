"""
A maximum is a reduction like any other, so the butterfly gives it to every lane. No argument of `exp` is
then positive, and a second butterfly adds the powers up. A spare lane holds `LOWEST`, whose power is 0.

The usual mistake is to put the shuffles inside the guard, where the spare lanes do not make the call.
"""

import math

from numba import cuda, float32

FULL = 0xFFFFFFFF
LOWEST = -3.0e38  # about the lowest float32


@cuda.jit
def warp_softmax_kernel(out, a):
    lane = cuda.laneid
    x = a[lane] if lane < a.size else float32(LOWEST)
    # gap
    top = x
    for offset in (16, 8, 4, 2, 1):
        top = max(top, cuda.shfl_xor_sync(FULL, top, offset))
    power = math.exp(x - top)
    total = power
    for offset in (16, 8, 4, 2, 1):
        total += cuda.shfl_xor_sync(FULL, total, offset)
    if lane < a.size:
        out[lane] = power / total
    # end gap

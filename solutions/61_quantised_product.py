"""
A warp takes a row, and its lanes take neighbouring words, so the weights arrive coalesced, 8 to a word.
They become floats only in registers, for as long as one multiply-add takes. A word lies within one group,
so its 8 products are added up first and scaled once. `x` is read by every warp, but it is small enough
to stay in the L1 cache.

The usual mistakes are to take the 8 away while the 4 bits are still unsigned, which makes a huge number
out of a negative one, and to index `scales` by the word instead of the group.
"""

from numba import cuda, float32, uint32

from warpwise.ptx import ld_global_v4, unrolled

FULL = 0xFFFFFFFF
GROUP = 32  # weights that share a scale


@cuda.jit
def quantised_product_kernel(out, packed, scales, x):
    rows, words = packed.shape
    row = cuda.grid(1) // 32
    # gap
    if row < rows:
        total = float32(0)
        for w in range(cuda.laneid, words, 32):
            word = packed[row, w]
            inputs = ld_global_v4(x, 8 * w) + ld_global_v4(x, 8 * w + 4)  # a tuple of 8
            partial = float32(0)
            for k in unrolled(8):
                partial += (float32(uint32((word >> 4 * k) & 15)) - float32(8)) * inputs[k]
            total += partial * scales[row, 8 * w // GROUP]
        for offset in (16, 8, 4, 2, 1):
            total += cuda.shfl_down_sync(FULL, total, offset)
        if cuda.laneid == 0:
            out[row] = total
    # end gap

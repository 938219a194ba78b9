from numba import cuda, float32, uint32

from warpwise.ptx import ld_global_v4, unrolled

FULL = 0xFFFFFFFF
GROUP = 32  # weights that share a scale


@cuda.jit
def quantised_product_kernel(out, packed, scales, x):
    rows, words = packed.shape
    row = cuda.grid(1) // 32
    if row < rows:
        total = float32(0)
        for i in range(cuda.laneid, words, 32):
            word = packed[row, i]
            scale = scales[row, 8 * i // GROUP]
            for h in unrolled(2):
                four = ld_global_v4(x, 8 * i + 4 * h)
                for k in unrolled(4):
                    total += (float32((word >> 4 * (4 * h + k)) & 15) - float32(8)) * scale * four[k]
        for offset in (16, 8, 4, 2, 1):
            total += cuda.shfl_down_sync(FULL, total, offset)
        if cuda.laneid == 0:
            out[row] = total

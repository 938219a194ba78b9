"""
Lanes 0–7, 8–15, 16–23 and 24–31 point at the top left, bottom left, top right and bottom right
squares, which is the order of A's fragment. In `b_tile`, down is along K and right is along N, so the
same order gives both halves of K for the first product, and then for the second. There a lane's pair lies
in a column, and `trans` turns each square to deliver it.

The usual mistake is to give the position of the lane's own values, as in puzzle 37. A lane points at a
whole row, which mostly goes to other lanes.
"""

from numba import cuda, float32
from numba.types import float16

from warpwise import ptx

MMA = ptx.Mma("f16")


@cuda.jit
def ldmatrix_kernel(out, a, b):
    a_tile = cuda.shared.array((16, 16), float16, alignment=16)
    b_tile = cuda.shared.array((16, 16), float16, alignment=16)
    a_part = cuda.local.array(8, float16)
    b_parts = cuda.local.array((2, 4), float16)  # for columns 0 to 7 of out, and for 8 to 15
    total = cuda.local.array(4, float32)
    lane = cuda.threadIdx.x
    for i in range(lane, 256, 32):
        row, k = i // 16, i % 16
        a_tile[row, k] = a[row, k]
        b_tile[k, row] = b[row, k]
    cuda.syncwarp()

    # gap: fill a_part and b_parts
    start = lane % 16, lane // 16 * 8
    ptx.ldmatrix(a_part, a_tile, start)
    ptx.ldmatrix(b_parts, b_tile, start, trans=True)
    # end gap

    for j in ptx.unrolled(2):
        for v in ptx.unrolled(4):
            total[v] = 0
        MMA(total, a_part, b_parts[j])
        for v in ptx.unrolled(4):
            r, c = MMA.d_position(lane, v)
            out[r, 8 * j + c] = total[v]

"""Puzzle 38 ldmatrix

Compute `out = a @ b.T`, all 16×16, with one warp. That takes two products, one for each half of
`out`'s columns. `a` is staged as `a_tile[m, k]`, but `b` the other way round, as `b_tile[k, n]`.
Fill `a_part` with one `ldmatrix`, and both of `b_parts` with another.

- The whole product comes from `mma`.
- Both matrices reach the product through shared memory.
- Shared memory is read only by `ldmatrix`.
- One of the loads has `trans=True`.

Check it with: warpwise check 38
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

    # Your code here (about 3 lines): fill a_part and b_parts.

    for j in ptx.unrolled(2):
        for v in ptx.unrolled(4):
            total[v] = 0
        MMA(total, a_part, b_parts[j])
        for v in ptx.unrolled(4):
            r, c = MMA.d_position(lane, v)
            out[r, 8 * j + c] = total[v]

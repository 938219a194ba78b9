"""Puzzle 41 wgmma

Compute `out = a @ b.T` with one `wgmma`. `a` is 64×16 and `b` is n×16, both float16, and n is 8, 64
or 256. Staging the tiles and storing `total` are written. The two tiles have their atoms in
different orders, so work out each descriptor from its array's shape. Write `leading` and `stride`
as plain numbers, since they must be constants.

- The whole product comes from `wgmma`.

Check it with: warpwise check 41
"""

from numba import cuda, float32
from numba.types import float16

from warpwise import ptx

MMA = ptx.Wgmma(8)  # the check sets these two for each n
B_ATOMS = 1  # n // 8


@cuda.jit
def wgmma_kernel(out, a, b):
    # The last two axes are one atom: 8 rows of 8 elements.
    a_tile = cuda.shared.array((2, 8, 8, 8), float16, alignment=128)
    b_tile = cuda.shared.array((B_ATOMS, 2, 8, 8), float16, alignment=128)
    total = cuda.local.array(MMA.d_values, float32)
    t = cuda.threadIdx.x
    k = t % 16
    for row in range(t // 16, 64, 8):
        a_tile[k // 8, row // 8, row % 8, k % 8] = a[row, k]
    for row in range(t // 16, MMA.n, 8):
        b_tile[row // 8, k // 8, row % 8, k % 8] = b[row, k]

    # Your code here (about 8 lines): leave the product in total.

    for v in ptx.unrolled(MMA.d_values):
        out[MMA.d_position(t, v)] = total[v]

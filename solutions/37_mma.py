"""
A fragment is a patchwork of 8×8 squares, and in each a lane holds the same two adjacent cells: row
`lane // 4`, from column `2 * (lane % 4)`. So `v % 2` picks one of the pair, and `v // 2` picks the
square. A's four squares go down first and then across.

The usual mistake is to take A's squares across first, as one reads a page. Another is to index `b` as
it is drawn, with K first.
"""

from numba import cuda, float32
from numba.types import float16

from warpwise import ptx

MMA = ptx.Mma("f16")


@cuda.jit
def mma_kernel(out, a, b):
    a_part = cuda.local.array(8, float16)
    b_part = cuda.local.array(4, float16)
    total = cuda.local.array(4, float32)
    lane = cuda.threadIdx.x
    # gap: fill the three fragments, multiply, and store this lane's part of out
    row, column = lane // 4, 2 * (lane % 4)
    for v in ptx.unrolled(8):
        a_part[v] = a[row + 8 * (v // 2 % 2), column + v % 2 + 8 * (v // 4)]
    for v in ptx.unrolled(4):
        b_part[v] = b[row, column + v % 2 + 8 * (v // 2)]
        total[v] = 0
    MMA(total, a_part, b_part)
    for v in ptx.unrolled(4):
        out[row + 8 * (v // 2), column + v % 2] = total[v]
    # end gap

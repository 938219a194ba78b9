"""Puzzle 37 mma

Compute `out = a @ b.T` with one warp and one `mma`. `a` is 16×16 and `b` is 8×16, in float16, and
`out` is 16×8, in float32. You will learn most if you work out each lane's rows and columns from the
picture, and leave the library's shortcuts for the next puzzle.

- The whole product comes from `mma`.
- Each thread makes at most 12 reads in global memory.
- Each thread makes at most 4 writes in global memory.

Check it with: warpwise check 37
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
    # Your code here (about 9 lines): fill the three fragments, multiply, and store this lane's part of out.

"""Puzzle 43 wgmma_registers

Compute `out = a @ b.T` again, but give `wgmma` its A from registers. B is staged for you. You will
learn most if you work out for yourself which elements of `a` are a thread's own, and use
`MMA.a_position` only to check.

- The whole product comes from `wgmma`.
- A is not in shared memory.

Check it with: warpwise check 43
"""

from numba import cuda, float32
from numba.types import float16

from warpwise import ptx

THREADS = 128
# The check sets these two for each case.
B = ptx.TileFormat(8, 16)
MMA = ptx.Wgmma(8)


@cuda.jit(device=True)
def copy_in(tile, form, matrix):
    for i in range(cuda.threadIdx.x, form.size, THREADS):
        row, k = i // form.depth, i % form.depth
        tile[form.offset(row, k)] = matrix[row, k]


@cuda.jit
def wgmma_registers_kernel(out, a, b):
    b_tile = cuda.shared.array(B.size, float16, alignment=B.alignment)
    fragments = cuda.local.array((B.steps, 8), float16)  # a row for each step
    total = cuda.local.array(MMA.d_values, float32)
    t = cuda.threadIdx.x
    copy_in(b_tile, B, b)
    ptx.fence_proxy_async()
    cuda.syncthreads()

    # Your code here (about 11 lines): fill fragments from a, and leave the product in total.

    for v in ptx.unrolled(MMA.d_values):
        out[MMA.d_position(t, v)] = total[v]

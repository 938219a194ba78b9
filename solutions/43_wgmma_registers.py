"""
Each warp has 16 rows of A, and holds them just as it would for `mma`. All the fragments are loaded before
`wgmma_fence()`, and each step has registers of its own, so none is written while a product may be reading it.

The usual mistake is one fragment that is filled again for each step. `mma` had read it by the time it
returned, but `wgmma` has only started.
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

    # gap: fill fragments from a, and leave the product in total
    warp, lane = t // 32, t % 32
    for step in ptx.unrolled(B.steps):
        for v in ptx.unrolled(8):
            row = 16 * warp + lane // 4 + 8 * (v // 2 % 2)
            k = 2 * (lane % 4) + v % 2 + 8 * (v // 4)
            fragments[step, v] = a[row, 16 * step + k]
    ptx.wgmma_fence()
    for step in ptx.unrolled(B.steps):
        MMA(total, fragments[step], B.descriptor(b_tile, step), accumulate=step > 0)
    ptx.wgmma_commit_group()
    ptx.wgmma_wait_group(0)
    # end gap

    for v in ptx.unrolled(MMA.d_values):
        out[MMA.d_position(t, v)] = total[v]

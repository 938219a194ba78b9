"""
One format says both where the threads put each element and where the tensor cores look for it, so the
kernel is the same for all eight. The products of one accumulator happen in order, so the steps need no
waits between them, and one commit makes them one group.

The usual mistake is `accumulate`: always false keeps only the last step, and always true adds the first
step to whatever the registers held.
"""

from numba import cuda, float32
from numba.types import float16

from warpwise import ptx

THREADS = 128
# The check sets these three for each case.
A = ptx.TileFormat(64, 32, major="K", swizzle=64)
B = ptx.TileFormat(8, 32, major="K", swizzle=32)
MMA = ptx.Wgmma(8, a_major="K", b_major="K")


@cuda.jit(device=True)
def copy_in(tile, form, matrix):
    # gap: the block's threads copy matrix into tile, which has this form
    for i in range(cuda.threadIdx.x, form.size, THREADS):
        row, k = i // form.depth, i % form.depth
        tile[form.offset(row, k)] = matrix[row, k]
    # end gap


@cuda.jit
def wgmma_swizzle_kernel(out, a, b):
    a_tile = cuda.shared.array(A.size, float16, alignment=A.alignment)
    b_tile = cuda.shared.array(B.size, float16, alignment=B.alignment)
    total = cuda.local.array(MMA.d_values, float32)
    copy_in(a_tile, A, a)
    copy_in(b_tile, B, b)

    # gap: leave the product in total
    ptx.fence_proxy_async()
    cuda.syncthreads()
    ptx.wgmma_fence()
    for step in ptx.unrolled(A.steps):
        MMA(total, A.descriptor(a_tile, step), B.descriptor(b_tile, step), accumulate=step > 0)
    ptx.wgmma_commit_group()
    ptx.wgmma_wait_group(0)
    # end gap

    for v in ptx.unrolled(MMA.d_values):
        out[MMA.d_position(cuda.threadIdx.x, v)] = total[v]

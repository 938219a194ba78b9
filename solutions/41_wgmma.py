"""
An atom is 8 × 16 = 128 bytes. `a_tile` has the 8 atoms of one half of K together, so the next rows are 128
bytes on and the other half 1,024. `b_tile` has the two halves together, so the other half is 128 bytes on and
the next rows 256. The descriptors are what lets one instruction read either order.

The usual mistakes are to swap the two offsets, to count them in elements, and to think that the barrier is
enough without the proxy fence.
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

    # gap: leave the product in total
    ptx.fence_proxy_async()
    cuda.syncthreads()
    a_descriptor = ptx.matrix_descriptor(a_tile, (0, 0, 0, 0), leading=1024, stride=128)
    b_descriptor = ptx.matrix_descriptor(b_tile, (0, 0, 0, 0), leading=128, stride=256)
    ptx.wgmma_fence()
    MMA(total, a_descriptor, b_descriptor, accumulate=False)
    ptx.wgmma_commit_group()
    ptx.wgmma_wait_group(0)
    # end gap

    for v in ptx.unrolled(MMA.d_values):
        out[MMA.d_position(t, v)] = total[v]

"""
Both global accesses run along rows, and the turn is made in shared memory. With rows of 33 words,
each row starts one bank further on than the last, so a column visits all 32 banks.

The usual mistake is to swap `x` and `y` in both the tile and `out`. The result is right, but the
stores go down a column again, and the tile has gained nothing.
"""

from numba import cuda, float32

TILE = 32
ROWS = 8
# gap: any constants that you need
PADDED = TILE + 1
# end gap


@cuda.jit
def transpose_kernel(out, a):
    top, left = cuda.blockIdx.y * TILE, cuda.blockIdx.x * TILE
    x = cuda.threadIdx.x
    # gap
    tile = cuda.shared.array((TILE, PADDED), float32)
    for y in range(cuda.threadIdx.y, TILE, ROWS):
        if top + y < a.shape[0] and left + x < a.shape[1]:
            tile[y, x] = a[top + y, left + x]
    cuda.syncthreads()
    for y in range(cuda.threadIdx.y, TILE, ROWS):
        if left + y < out.shape[0] and top + x < out.shape[1]:
            out[left + y, top + x] = tile[x, y]
    # end gap

"""
Both global accesses run along rows, and the turn is made in shared memory. With rows of 33 words,
each row starts one bank further on than the last, so a column visits all 32 banks. The first
loop has a fixed length and no branch, so the compiler starts its loads together.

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
    top, left = cuda.blockIdx.x * TILE, cuda.blockIdx.y * TILE  # the tile's corner in `a`
    x = cuda.threadIdx.x
    # gap
    tile = cuda.shared.array((TILE, PADDED), float32)
    for step in range(0, TILE, ROWS):
        y = cuda.threadIdx.y + step
        inside = top + y < a.shape[0] and left + x < a.shape[1]
        tile[y, x] = a[top + y, left + x] if inside else float32(0)
    cuda.syncthreads()
    for step in range(0, TILE, ROWS):
        y = cuda.threadIdx.y + step
        if left + y < out.shape[0] and top + x < out.shape[1]:
            out[left + y, top + x] = tile[x, y]
    # end gap

"""
The cell of row `r` and column `c` lies in bank `c ^ r`. Hold either number still while the other runs from
0 to 31, and the XOR takes every value once, so neither a row nor a column has a conflict. As a layout, this
tile is `composition(Swizzle(5, 0, 5), Layout((32, 32), (32, 1)))`.

The usual mistake is to swizzle only the store. A swizzle says where a cell lives, so every access has to
use it.
"""

from numba import cuda, float32

TILE = 32
ROWS = 8


@cuda.jit
def swizzle_kernel(out, a):
    tile = cuda.shared.array((TILE, TILE), float32)
    top, left = cuda.blockIdx.y * TILE, cuda.blockIdx.x * TILE
    x = cuda.threadIdx.x
    for y in range(cuda.threadIdx.y, TILE, ROWS):
        if top + y < a.shape[0] and left + x < a.shape[1]:
            # gap: put a[top + y, left + x] in the tile
            tile[y, x ^ y] = a[top + y, left + x]
            # end gap
    cuda.syncthreads()
    for y in range(cuda.threadIdx.y, TILE, ROWS):
        if left + y < out.shape[0] and top + x < out.shape[1]:
            # gap: fill out[left + y, top + x] from the tile
            out[left + y, top + x] = tile[x, y ^ x]
            # end gap

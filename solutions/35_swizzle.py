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
    top, left = cuda.blockIdx.x * TILE, cuda.blockIdx.y * TILE  # the tile's corner in `a`
    x = cuda.threadIdx.x
    for step in range(0, TILE, ROWS):
        y = cuda.threadIdx.y + step
        inside = top + y < a.shape[0] and left + x < a.shape[1]
        value = a[top + y, left + x] if inside else float32(0)
        # gap: put `value` in the tile
        tile[y, x ^ y] = value
        # end gap
    cuda.syncthreads()
    for step in range(0, TILE, ROWS):
        y = cuda.threadIdx.y + step
        if left + y < out.shape[0] and top + x < out.shape[1]:
            # gap: fill out[left + y, top + x] from the tile
            out[left + y, top + x] = tile[x, y ^ x]
            # end gap

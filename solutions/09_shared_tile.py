"""
Each thread brings in its own cell, and after the barrier the whole tile is there for any of them to
read. There are two kinds of index: `row, col` in the matrix, and `y, x` in the block's tile.

The usual mistakes are to index the tile with `row, col`, which works only in the first block, and
to leave out the barrier, which works only when the threads happen to run in a lucky order.
"""

from numba import cuda, float32

MAX_SIDE = 16


@cuda.jit
def shared_tile_kernel(out, a):
    tile = cuda.shared.array((MAX_SIDE, MAX_SIDE), float32)
    side = cuda.blockDim.x
    col, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    # gap
    tile[y, x] = a[row, col]
    cuda.syncthreads()
    out[row, col] = tile[y, side - 1 - x]
    # end gap

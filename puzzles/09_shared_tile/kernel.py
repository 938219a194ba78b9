"""Puzzle 09 shared_tile

Mirror each tile of `a` from left to right, and store it at the same place in `out`. Each tile has a
square block of its own size, `side`×`side`, and the tiles fit the matrix exactly. `side` is 4 in
the first case, and then 16, for matrices up to 128×128.

- In global memory, a thread touches only the cell at its own row and column.

Check it with: warpwise check 9
"""

from numba import cuda, float32

MAX_SIDE = 16


@cuda.jit
def shared_tile_kernel(out, a):
    tile = cuda.shared.array((MAX_SIDE, MAX_SIDE), float32)
    side = cuda.blockDim.x
    col, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    # Your code here (about 3 lines).

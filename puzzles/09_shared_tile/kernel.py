"""Puzzle 09 shared_tile

Mirror each `TILE`×`TILE` tile of `a` from left to right, and store it at the same place in `out`.
Each tile has a block of `TILE`×`TILE` threads, and the tiles fit the matrix exactly. The check sets
`TILE` to 4 for the case that it draws, then to 16 for matrices up to 128×128.

- In global memory, a thread touches only the cell at its own row and column.

Check it with: warpwise check 9
"""

from numba import cuda, float32

TILE = 16


@cuda.jit
def shared_tile_kernel(out, a):
    tile = cuda.shared.array((TILE, TILE), float32)
    col, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    # Your code here (about 3 lines).

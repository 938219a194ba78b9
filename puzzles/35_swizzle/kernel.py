"""Puzzle 35 swizzle

Transpose a matrix again, so that `out = a.T`. The launch, the loops and the guards are those of
puzzle 26, but now there is no room for padding. Swizzle the tile by hand, with `^`.

- No bank conflicts.
- No extra shared memory: a block has at most 4,096 bytes.
- Loads and stores each move at most 1.5 times as many sectors as the data fills.
- The work is shared evenly: no thread reads more of `a` than 4 times its share (elements ÷ threads,
  rounded up).

Check it with: warpwise check 35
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
            # Your code here (1 line): put a[top + y, left + x] in the tile.
            pass
    cuda.syncthreads()
    for y in range(cuda.threadIdx.y, TILE, ROWS):
        if left + y < out.shape[0] and top + x < out.shape[1]:
            # Your code here (1 line): fill out[left + y, top + x] from the tile.
            pass

"""Puzzle 35 swizzle

Transpose a matrix again, so that `out = a.T`. The launch, the loops and the guards are those of
puzzle 26, but now there is no room for padding. Swizzle the tile by hand. Any arrangement without
conflicts passes, but try `^`, which is what the lesson's swizzles do.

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
    top, left = cuda.blockIdx.x * TILE, cuda.blockIdx.y * TILE  # the tile's corner in `a`
    x = cuda.threadIdx.x
    for step in range(0, TILE, ROWS):
        y = cuda.threadIdx.y + step
        inside = top + y < a.shape[0] and left + x < a.shape[1]
        value = a[top + y, left + x] if inside else float32(0)
        # Your code here (1 line): put `value` in the tile.
    cuda.syncthreads()
    for step in range(0, TILE, ROWS):
        y = cuda.threadIdx.y + step
        if left + y < out.shape[0] and top + x < out.shape[1]:
            # Your code here (1 line): fill out[left + y, top + x] from the tile.
            pass

"""Puzzle 26 transpose

Transpose a matrix of any shape, so that `out = a.T`. Each 32×32 tile of `a` has a block of
32×`ROWS` threads, so a thread moves `32 / ROWS` elements. The check runs your kernel with its
`ROWS` set to each number that divides 32, so write `ROWS` and not 8. A block's tile starts at
`a[top, left]`. `blockIdx.x` runs down `a`, and so from left to right in `out`. Sectors and shares
are not counted for a matrix with a side below 8.

- Loads and stores each move at most 1.5 times as many sectors as the data fills.
- No bank conflicts.
- The work is shared evenly: no thread reads more of `a` than 4 times its share (elements ÷ threads,
  rounded up).

Check it with: warpwise check 26
"""

from numba import cuda, float32

TILE = 32
ROWS = 8
# Your code here (1 line): any constants that you need.


@cuda.jit
def transpose_kernel(out, a):
    top, left = cuda.blockIdx.x * TILE, cuda.blockIdx.y * TILE  # the tile's corner in `a`
    x = cuda.threadIdx.x
    # Your code here (about 10 lines).

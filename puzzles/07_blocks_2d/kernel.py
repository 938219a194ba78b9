"""Puzzle 07 blocks_2d

Add 1 to every element of the matrix `a`, in place. A 2D grid of 2D blocks covers it, and may stick
out on both sides.

- Each thread makes at most 1 read in global memory.
- Each thread makes at most 1 write in global memory.

Check it with: warpwise check 7
"""

from numba import cuda


@cuda.jit
def blocks_2d_kernel(a):
    # Your code here (about 3 lines).
    pass

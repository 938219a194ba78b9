"""Puzzle 04 map_2d

Compute `out = a + 10` for a matrix. You have one 2D block that is larger than the matrix, with `x`
along the columns and `y` along the rows.

- Each thread makes at most 1 read in global memory.
- Each thread makes at most 1 write in global memory.

Check it with: warpwise check 4
"""

from numba import cuda


@cuda.jit
def map_2d_kernel(out, a):
    # Your code here (about 4 lines).
    pass

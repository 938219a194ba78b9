"""Puzzle 05 broadcast

Fill the matrix `out` so that `out[r, c] = column[r] + row[c]`. You have one 2D block that is larger
than `out`, with `x` along the columns.

- Each thread makes at most 2 reads in global memory.
- Each thread makes at most 1 write in global memory.

Check it with: warpwise check 5
"""

from numba import cuda


@cuda.jit
def broadcast_kernel(out, column, row):
    # Your code here (about 4 lines).
    pass

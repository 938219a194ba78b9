"""Puzzle 29 strides

Read the one-dimensional array `memory` as a `rows`×`columns` matrix in three ways, working out each
offset by hand. For `by_rows` it is row-major, and for `by_columns` column-major. For `by_tiles` it
holds whole 2×4 tiles, in the layout `((2, rows/2), (4, columns/4)) : ((4, 2*columns), (1, 8))`.
There is a thread for each cell, and may be some over. In the first case `memory[k]` is `k`, so the
results are the offsets.

- Each thread makes at most 3 reads in global memory.

Check it with: warpwise check 29
"""

from numba import cuda


@cuda.jit
def strides_kernel(by_rows, by_columns, by_tiles, memory, rows, columns):
    col, row = cuda.grid(2)
    if row < rows and col < columns:
        # Your code here (about 5 lines).
        pass

"""Puzzle 06 blocks

Compute `out = a + 10` for more elements than a block has threads. There are enough blocks to cover
`a`, and the last may have threads to spare.

- Each thread makes at most 1 read in global memory.
- Each thread makes at most 1 write in global memory.

Check it with: warpwise check 6
"""

from numba import cuda


@cuda.jit
def blocks_kernel(out, a):
    # Your code here (about 3 lines).
    pass

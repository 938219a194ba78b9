"""Puzzle 03 guard

Compute `out = a + 10` again. You have one block, with more threads than the `size` elements.

- Each thread makes at most 1 read in global memory.
- Each thread makes at most 1 write in global memory.

Check it with: warpwise check 3
"""

from numba import cuda


@cuda.jit
def guard_kernel(out, a, size):
    i = cuda.threadIdx.x
    # Your code here (about 2 lines).

"""Puzzle 01 map

Add 10 to each element of `a` and store it in `out`, so that `out = a + 10`. You have one block,
with a thread for each element.

- Each thread makes at most 1 read in global memory.
- Each thread makes at most 1 write in global memory.

Check it with: warpwise check 1
"""

from numba import cuda


@cuda.jit
def map_kernel(out, a):
    i = cuda.threadIdx.x
    # Your code here (1 line).

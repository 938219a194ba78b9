"""Puzzle 02 zip

Add `a` and `b` element by element, so that `out = a + b`. You have one block, with a thread for
each element.

- Each thread makes at most 2 reads in global memory.
- Each thread makes at most 1 write in global memory.

Check it with: warpwise check 2
"""

from numba import cuda


@cuda.jit
def zip_kernel(out, a, b):
    # Your code here (about 2 lines).
    pass

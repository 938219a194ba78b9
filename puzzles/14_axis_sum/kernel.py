"""Puzzle 14 axis_sum

Sum each row of `a`, so that `out = a.sum(axis=1)`. Block `r` of a 1D grid has row `r`. Its number
of threads is a power of two up to 256, and a row may be shorter or longer than that.

- Each thread makes at most ⌈columns ÷ threads⌉ reads in global memory.
- Each block makes at most 1 write in global memory.
- Values are not added up one by one. With n for a block's threads, or 32 if it has fewer, the check
  allows a chain of 4 × log₂ n + 4 additions that join different threads' values, and 6 × log₂ n + 8
  reads of shared memory that have to happen one after another. That is plenty for a tree.

Check it with: warpwise check 14
"""

from numba import cuda, float32

MAX_THREADS = 256


@cuda.jit
def axis_sum_kernel(out, a):
    cache = cuda.shared.array(MAX_THREADS, float32)
    # Your code here (about 15 lines).

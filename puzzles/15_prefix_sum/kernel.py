"""Puzzle 15 prefix_sum

Give each element the running total of its block's part of `a`, up to and including itself:
`np.cumsum` of each part. Blocks cover `a` with a thread for each element. Their size is a power of
two up to 256, and the last may have threads to spare.

- Each thread makes at most 2 reads in global memory.
- Each thread makes at most 2 writes in global memory.
- Values are not added up one by one. With n for a block's threads, or 32 if it has fewer, the check
  allows a chain of 4 × log₂ n + 4 additions that join different threads' values, and 6 × log₂ n + 8
  reads of shared memory that have to happen one after another. That is plenty for a tree.

Check it with: warpwise check 15
"""

from numba import cuda, float32

MAX_THREADS = 256


@cuda.jit
def prefix_sum_kernel(out, a):
    cache = cuda.shared.array(MAX_THREADS, float32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)
    # Your code here (about 11 lines).

"""Puzzle 12 dot_product

Store the dot product of `a` and `b` in `out[0]`, so that `out[0] = a @ b`. You have one block. Its
number of threads is a power of two, at most 256 and at least `size`.

- Each thread makes at most 2 reads in global memory.
- Each block makes at most 1 write in global memory.
- Values are not added up one by one. With n for a block's threads, or 32 if it has fewer, the check
  allows a chain of 4 × log₂ n + 4 additions that join different threads' values, and 6 × log₂ n + 8
  reads of shared memory that have to happen one after another. That is plenty for a tree.

Check it with: warpwise check 12
"""

from numba import cuda, float32

MAX_THREADS = 256


@cuda.jit
def dot_product_kernel(out, a, b, size):
    cache = cuda.shared.array(MAX_THREADS, float32)
    # Your code here (about 11 lines).

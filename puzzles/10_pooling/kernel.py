"""Puzzle 10 pooling

Sum each element with the two before it: `out[i] = a[max(i - 2, 0) : i + 1].sum()`. You have one
block of at most 64 threads, a thread for each element.

- Each thread makes at most 1 read in global memory.
- Each thread makes at most 1 write in global memory.

Check it with: warpwise check 10
"""

from numba import cuda, float32

MAX_THREADS = 64


@cuda.jit
def pooling_kernel(out, a):
    cache = cuda.shared.array(MAX_THREADS, float32)
    i = cuda.threadIdx.x
    # Your code here (about 6 lines).

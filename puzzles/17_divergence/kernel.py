"""Puzzle 17 divergence

Store the sum of each block's part of `a` in `out[block]`, as the lesson's interleaved kernel does,
but keep the working threads together. A block has 64, 128 or 256 threads. Any tree will do, but try
to add the same pairs of cells, and change only which thread adds them.

- In any one read or write of shared memory, at most 1 warp of a block is only partly active.
- Each thread makes at most 1 read in global memory.
- Each block makes at most 1 write in global memory.
- Values are not added up one by one. With n for a block's threads, or 32 if it has fewer, the check
  allows a chain of 4 × log₂ n + 4 additions that join different threads' values, and 6 × log₂ n + 8
  reads of shared memory that have to happen one after another. That is plenty for a tree.

Check it with: warpwise check 17
"""

from numba import cuda, float32

MAX_THREADS = 256


@cuda.jit
def divergence_kernel(out, a):
    cache = cuda.shared.array(MAX_THREADS, float32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)
    cache[t] = a[i] if i < a.size else float32(0)
    cuda.syncthreads()
    stride = 1
    while stride < cuda.blockDim.x:
        # Your code here (about 3 lines): one step of the sum.
        cuda.syncthreads()
        stride *= 2
    if t == 0:
        out[cuda.blockIdx.x] = cache[0]

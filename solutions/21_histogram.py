"""
Threads still collide on the bins, but only with their own block, and in shared memory. Global
memory sees 8 atomics a block, however long the input is.

The usual mistakes are to assume that `counts` starts at zero, and to merge with `bins[t] +=
counts[t]`, which races with the other blocks.
"""

from numba import cuda, int32

BINS = 8


@cuda.jit
def histogram_kernel(bins, a):
    counts = cuda.shared.array(BINS, int32)
    t = cuda.threadIdx.x
    # gap
    if t < BINS:
        counts[t] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        cuda.atomic.add(counts, a[i], 1)
    cuda.syncthreads()
    if t < BINS:
        cuda.atomic.add(bins, t, counts[t])
    # end gap

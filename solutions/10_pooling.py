"""
Each element crosses from global memory once, and is then used three times from shared memory. The
sum is kept in a variable, so `out` is written once.

The usual mistake is to forget the first two threads. `cache[-1]` is not zero: numba counts it from
the end of the array.
"""

from numba import cuda, float32

MAX_THREADS = 64


@cuda.jit
def pooling_kernel(out, a):
    cache = cuda.shared.array(MAX_THREADS, float32)
    i = cuda.threadIdx.x
    # gap
    cache[i] = a[i]
    cuda.syncthreads()
    total = float32(0)
    for k in range(max(i - 2, 0), i + 1):
        total += cache[k]
    out[i] = total
    # end gap

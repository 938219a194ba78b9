"""
After the step with a given `offset`, each cell holds the sum of the `2 * offset` elements that end
at it, or of all before it if there are fewer. So the reach doubles until it spans the block. This
is the Hillis–Steele scan.

The usual mistake is one barrier a step, as in the tree sum. Here a cell is read and written in the
same step, so it takes two, or else two arrays that swap roles.
"""

from numba import cuda, float32

MAX_THREADS = 256


@cuda.jit
def prefix_sum_kernel(out, a):
    cache = cuda.shared.array(MAX_THREADS, float32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)
    # gap
    cache[t] = a[i] if i < a.size else float32(0)
    cuda.syncthreads()
    offset = 1
    while offset < cuda.blockDim.x:
        earlier = cache[t - offset] if t >= offset else float32(0)
        cuda.syncthreads()
        cache[t] += earlier
        cuda.syncthreads()
        offset *= 2
    if i < a.size:
        out[i] = cache[t]
    # end gap

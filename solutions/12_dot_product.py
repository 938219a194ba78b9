"""
Each step folds the upper half of the live values onto the lower half, so 256 products take 8 steps.
Within a step the cells that are written and those that others read are different, so one barrier a
step is enough. Spare threads store 0, which changes no sum.

The usual mistakes are to leave the spare threads' cells unwritten, and to indent the barrier under
`if t < stride`, where only some threads reach it.
"""

from numba import cuda, float32

MAX_THREADS = 256


@cuda.jit
def dot_product_kernel(out, a, b, size):
    cache = cuda.shared.array(MAX_THREADS, float32)
    # gap
    t = cuda.threadIdx.x
    cache[t] = a[t] * b[t] if t < size else float32(0)
    cuda.syncthreads()
    stride = cuda.blockDim.x // 2
    while stride > 0:
        if t < stride:
            cache[t] += cache[t + stride]
        cuda.syncthreads()
        stride //= 2
    if t == 0:
        out[0] = cache[0]
    # end gap

"""
The rows are independent, so each block solves its own without hearing from the others. The strided
loop shrinks a row of any length to one value a thread, and gives 0 to threads that have no column.

The usual mistake is to use `cuda.grid(1)` for the column. Here the block picks the row, and only
`threadIdx.x` moves along it.
"""

from numba import cuda, float32

MAX_THREADS = 256


@cuda.jit
def axis_sum_kernel(out, a):
    cache = cuda.shared.array(MAX_THREADS, float32)
    # gap
    row = cuda.blockIdx.x
    t = cuda.threadIdx.x
    total = float32(0)
    for col in range(t, a.shape[1], cuda.blockDim.x):
        total += a[row, col]
    cache[t] = total
    cuda.syncthreads()
    stride = cuda.blockDim.x // 2
    while stride > 0:
        if t < stride:
            cache[t] += cache[t + stride]
        cuda.syncthreads()
        stride //= 2
    if t == 0:
        out[row] = cache[0]
    # end gap

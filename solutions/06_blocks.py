"""
The blocks before this one cover `blockIdx.x * blockDim.x` elements, so adding `threadIdx.x` gives
every thread of the launch a number of its own. `cuda.grid(1)` is short for exactly this.

The usual mistake is to use `threadIdx.x` alone. Every block then works on the first few elements,
and nobody on the rest.
"""

from numba import cuda


@cuda.jit
def blocks_kernel(out, a):
    # gap
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i < a.size:
        out[i] = a[i] + 10
    # end gap

"""
The host does four things: it copies the inputs in, makes room for the result, launches enough
threads, and copies the result back. The grid is rounded up, so the kernel needs its guard.

The usual mistakes are to round the grid down, which loses the last elements, and to hand NumPy
arrays to the launch, which then copies all three there and back. `alpha` is a Python float, so
without `np.float32` the kernel would do its arithmetic in float64.
"""

import numpy as np
from numba import cuda

# gap: your kernel
THREADS = 256


@cuda.jit
def saxpy_kernel(out, alpha, x, y):
    i = cuda.grid(1)
    if i < x.size:
        out[i] = alpha * x[i] + y[i]


# end gap


def saxpy(alpha, x, y):
    # gap
    x_device, y_device = cuda.to_device(x), cuda.to_device(y)
    out = cuda.device_array_like(x)
    blocks = (x.size + THREADS - 1) // THREADS
    saxpy_kernel[blocks, THREADS](out, np.float32(alpha), x_device, y_device)
    return out.copy_to_host()
    # end gap

import numpy as np
from numba import cuda


@cuda.jit
def saxpy_kernel(out, alpha, x, y):
    i = cuda.grid(1)
    if i < x.size:
        out[i] = alpha * x[i] + y[i]


def saxpy(alpha, x, y):
    out = cuda.device_array_like(x)
    saxpy_kernel[(x.size + 127) // 128, 128](out, np.float32(alpha), cuda.to_device(x), cuda.to_device(y))
    return out.copy_to_host()

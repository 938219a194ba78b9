import numpy as np
from numba import cuda, float32


@cuda.jit
def differences(out, a, lo, hi):
    i = lo + cuda.grid(1)
    if i < hi:
        out[i] = a[i] - (a[i - 1] if i > 0 else float32(0))


def overlap(a):
    h, result = cuda.pinned_array(a.size, np.float32), cuda.pinned_array(a.size, np.float32)
    h[:] = a
    d, out = cuda.device_array_like(a), cuda.device_array_like(a)
    chunk = (a.size + 3) // 4
    before = None
    for lo in range(0, a.size, chunk):
        hi = min(lo + chunk, a.size)
        stream, arrived = cuda.stream(), cuda.event()
        d[lo:hi].copy_to_device(h[lo:hi], stream)
        arrived.record(stream)
        if before is not None:
            before.wait(stream)
        differences[(hi - lo + 255) // 256, 256, stream](out, d, lo, hi)
        out[lo:hi].copy_to_host(result[lo:hi], stream)
        before = arrived
    cuda.synchronize()
    return result

"""
Each chunk has a stream, in which its copy in, its kernel and its copy out keep their order. Nothing
orders one stream with another, so while one chunk's kernel runs, the next chunk comes in and the last
goes out. The one thing that a chunk needs from another is the element before its first, and the event
makes its kernel wait for just that copy.

The usual mistakes are to leave the event out, which on a card nearly always works, to record it after
the kernel, which makes the kernels wait for each other too, and to return before the copies are done.
"""

import numpy as np
from numba import cuda, float32

# gap: your kernel
THREADS = 256
CHUNKS = 4


@cuda.jit
def differences(out, a, start, stop):
    i = start + cuda.grid(1)
    if i < stop:
        out[i] = a[i] - (a[i - 1] if i > 0 else float32(0))


# end gap


def overlap(a):
    # gap
    a_host, out_host = cuda.pinned_array(a.size, np.float32), cuda.pinned_array(a.size, np.float32)
    a_device, out_device = cuda.device_array_like(a), cuda.device_array_like(a)
    a_host[:] = a
    length = (a.size + CHUNKS - 1) // CHUNKS
    blocks = (length + THREADS - 1) // THREADS
    previous = None
    for start in range(0, a.size, length):
        stop = min(start + length, a.size)
        stream, arrived = cuda.stream(), cuda.event()
        a_device[start:stop].copy_to_device(a_host[start:stop], stream)
        arrived.record(stream)
        if previous is not None:
            previous.wait(stream)
        differences[blocks, THREADS, stream](out_device, a_device, start, stop)
        out_device[start:stop].copy_to_host(out_host[start:stop], stream)
        previous = arrived
    cuda.synchronize()
    return out_host
    # end gap

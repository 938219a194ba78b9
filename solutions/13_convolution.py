"""
Filling the window is a job of its own, shared out by a block-stride loop. Positions outside `a` get
a zero, so the sum needs no special cases at the edges.

The usual mistake is to let a thread with `i >= a.size` return at the top. It has no output, but it
still has cells of the window to fill.
"""

from numba import cuda, float32

MAX_THREADS = 128
RADIUS = 2
WINDOW = MAX_THREADS + 2 * RADIUS


@cuda.jit
def convolution_kernel(out, a, weights):
    window = cuda.shared.array(WINDOW, float32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)
    # gap
    first = cuda.blockIdx.x * cuda.blockDim.x
    for j in range(t, cuda.blockDim.x + 2 * RADIUS, cuda.blockDim.x):
        source = first - RADIUS + j
        window[j] = a[source] if 0 <= source < a.size else float32(0)
    cuda.syncthreads()
    if i < a.size:
        total = float32(0)
        for k in range(2 * RADIUS + 1):
            total += weights[k] * window[t + k]
        out[i] = total
    # end gap

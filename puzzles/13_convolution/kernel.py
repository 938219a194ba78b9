"""Puzzle 13 convolution

Slide five `weights` along `a`: `out[i]` is the sum of `weights[k] * a[i - 2 + k]` for `k` from 0 to
4, where anything outside `a` counts as zero. Blocks of 4 to 128 threads cover `a`, a thread for
each element.

- Each thread makes at most 3 reads of `a`.
- Each block makes at most threads + 4 reads of `a`.
- Each thread makes at most 1 write in global memory.

Check it with: warpwise check 13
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
    # Your code here (about 10 lines).

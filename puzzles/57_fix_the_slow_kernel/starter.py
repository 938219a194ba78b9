import math

from numba import cuda, float32

THREADS = 128
FEATURES = 32


@cuda.jit
def fix_the_slow_kernel(out, a):
    tile = cuda.shared.array((THREADS, FEATURES), float32)
    t = cuda.threadIdx.x
    first = cuda.blockIdx.x * THREADS
    for c in range(FEATURES):
        tile[t, c] = a[first + t, c] if first + t < len(a) else float32(0)
    cuda.syncthreads()
    squares = float32(0)
    for c in range(FEATURES):
        squares += tile[t, c] * tile[t, c]
    cuda.atomic.add(out, 0, math.sqrt(squares))

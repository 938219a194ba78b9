import math

from numba import cuda, float32

THREADS = 128
FEATURES = 32
PADDED = 33


@cuda.jit
def fix_the_slow_kernel(out, a):
    tile = cuda.shared.array((THREADS, PADDED), float32)
    t = cuda.threadIdx.x
    first = cuda.blockIdx.x * THREADS
    for r in range(t // 32, THREADS, 4):
        tile[r, t % 32] = a[first + r, t % 32] if first + r < len(a) else float32(0)
    cuda.syncthreads()
    squares = float32(0)
    for c in range(FEATURES):
        squares += tile[t, c] * tile[t, c]
    total = math.sqrt(squares)
    for offset in (16, 8, 4, 2, 1):
        total += cuda.shfl_down_sync(0xFFFFFFFF, total, offset)
    sums = cuda.shared.array(4, float32)
    if cuda.laneid == 0:
        sums[t // 32] = total
    cuda.syncthreads()
    if t == 0:
        cuda.atomic.add(out, 0, sums[0] + sums[1] + sums[2] + sums[3])

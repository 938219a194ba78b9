"""Sums of a whole array, and of each row of a matrix."""

from numba import cuda, float32

from benchmarks.timed.case import family
from benchmarks.timed.data import ALL_LANES, blocks, rand, shrunk, zeros


@cuda.jit
def sum_modulo(out, a):
    s = cuda.shared.array(256, float32)
    t = cuda.threadIdx.x
    s[t] = a[cuda.grid(1)]
    cuda.syncthreads()
    d = 1
    while d < 256:
        if t % (2 * d) == 0:
            s[t] += s[t + d]
        cuda.syncthreads()
        d *= 2
    if t == 0:
        out[cuda.blockIdx.x] = s[0]


@cuda.jit
def sum_halves(out, a):
    s = cuda.shared.array(256, float32)
    t = cuda.threadIdx.x
    s[t] = a[cuda.grid(1)]
    cuda.syncthreads()
    d = 128
    while d > 0:
        if t < d:
            s[t] += s[t + d]
        cuda.syncthreads()
        d //= 2
    if t == 0:
        out[cuda.blockIdx.x] = s[0]


@cuda.jit
def sum_shuffles(out, a):
    total = float32(0)
    for j in range(16):
        total += a[(cuda.blockIdx.x * 16 + j) * 256 + cuda.threadIdx.x]
    for d in (16, 8, 4, 2, 1):
        total += cuda.shfl_down_sync(0xFFFFFFFF, total, d)
    if cuda.laneid == 0:
        cuda.atomic.add(out, cuda.blockIdx.x, total)


@cuda.jit
def sum_one_cell(out, a):
    cuda.atomic.add(out, 0, a[cuda.grid(1)])


@family(
    sum_by_modulo=(sum_modulo, 256),
    sum_by_halves=(sum_halves, 256),
    sum_by_shuffles=(sum_shuffles, 4096),
    sum_by_one_atomic=(sum_one_cell, 256),
)
def array_sum(scale, kernel, per_block):
    n = 2**25 // scale
    return kernel, n // per_block, 256, (zeros(n // per_block), rand(n))


@cuda.jit
def row_per_thread(out, a):
    row = cuda.grid(1)
    if row < a.shape[0]:
        total = float32(0)
        for column in range(a.shape[1]):
            total += a[row, column]
        out[row] = total


@cuda.jit
def row_per_warp(out, a):
    row, lane = cuda.grid(1) // 32, cuda.threadIdx.x % 32
    if row >= a.shape[0]:
        return
    total = float32(0)
    for column in range(lane, a.shape[1], 32):
        total += a[row, column]
    offset = 16
    while offset > 0:
        total += cuda.shfl_down_sync(ALL_LANES, total, offset)
        offset //= 2
    if lane == 0:
        out[row] = total


@cuda.jit
def row_per_block(out, a):
    partial = cuda.shared.array(256, float32)
    row, t = cuda.blockIdx.x, cuda.threadIdx.x
    total = float32(0)
    for column in range(t, a.shape[1], cuda.blockDim.x):
        total += a[row, column]
    partial[t] = total
    half = cuda.blockDim.x // 2
    while half > 0:
        cuda.syncthreads()
        if t < half:
            partial[t] += partial[t + half]
        half >>= 1
    if t == 0:
        out[row] = partial[0]


@family(
    row_sum_thread=(row_per_thread, 256), row_sum_warp=(row_per_warp, 8), row_sum_block=(row_per_block, 1)
)
def row_sum(scale, kernel, rows_per_block):
    rows = shrunk(32768, scale)
    return kernel, blocks(rows, rows_per_block), 256, (zeros(rows), rand(rows, 1500))

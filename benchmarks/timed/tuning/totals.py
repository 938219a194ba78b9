"""Totals down columns, along rows, of products, and of segments."""

import numpy as np
from numba import cuda, float32, float64

from benchmarks.timed.case import family
from benchmarks.timed.data import ALL_LANES, blocks, ints, rand, side, starts_of, zeros


@cuda.jit
def column_per_thread(out, a):
    column = cuda.grid(1)
    if column < a.shape[1]:
        total = float32(0)
        for row in range(a.shape[0]):
            total += a[row, column]
        out[column] = total


@cuda.jit
def column_in_pieces(out, a):
    column, piece = cuda.grid(2)
    if column < a.shape[1]:
        total = float32(0)
        for row in range(128 * piece, min(128 * piece + 128, a.shape[0])):
            total += a[row, column]
        cuda.atomic.add(out, column, total)


@cuda.jit
def column_per_block(out, a):
    total = float32(0)
    for row in range(cuda.threadIdx.x, a.shape[0], cuda.blockDim.x):
        total += a[row, cuda.blockIdx.x]
    cuda.atomic.add(out, cuda.blockIdx.x, total)


@family(
    column_sum_thread=column_per_thread, column_sum_pieces=column_in_pieces, column_sum_block=column_per_block
)
def column_sum(scale, kernel):
    rows, columns = side(16384, scale), side(2048, scale)
    across = columns if kernel is column_per_block else blocks(columns, 128)
    down = blocks(rows, 128) if kernel is column_in_pieces else 1
    return kernel, (across, down), 128, (zeros(columns), rand(rows, columns))


@cuda.jit
def accumulate_by_thread(a):
    row = cuda.grid(1)
    if row < a.shape[0]:
        for j in range(1, a.shape[1]):
            a[row, j] += a[row, j - 1]


@cuda.jit
def accumulate_by_warp(a):
    row, lane = cuda.grid(1) // 32, cuda.laneid
    carried = float32(0)
    for first in range(0, a.shape[1], 32):
        value = a[row, first + lane]
        for power in range(5):
            before = cuda.shfl_up_sync(ALL_LANES, value, 1 << power)
            if lane >= 1 << power:
                value += before
        a[row, first + lane] = carried + value
        carried += cuda.shfl_sync(ALL_LANES, value, 31)


@family(cumsum_thread=(accumulate_by_thread, 64), cumsum_warp=(accumulate_by_warp, 2))
def cumsum_rows(scale, kernel, rows_per_block):
    rows = side(8192, scale, 2)
    return kernel, blocks(rows, rows_per_block), 64, (rand(rows, side(2048, scale)),)


@cuda.jit
def dot_by_first_thread(out, a, b):
    products = cuda.shared.array(256, float64)
    i = cuda.grid(1)
    products[cuda.threadIdx.x] = a[i] * b[i]
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        total = 0.0
        for k in range(256):
            total += products[k]
        cuda.atomic.add(out, 0, total)


@cuda.jit
def dot_by_warps(out, a, b):
    i = cuda.grid(1)
    total = a[i] * b[i]
    for offset in (16, 8, 4, 2, 1):
        total += cuda.shfl_down_sync(ALL_LANES, total, offset)
    if cuda.laneid == 0:
        cuda.atomic.add(out, 0, total)


@cuda.jit
def dot_by_shared_atomic(out, a, b):
    total = cuda.shared.array(1, float64)
    i = cuda.grid(1)
    if cuda.threadIdx.x == 0:
        total[0] = 0
    cuda.syncthreads()
    cuda.atomic.add(total, 0, a[i] * b[i])
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        cuda.atomic.add(out, 0, total[0])


@family(dot_first_thread=dot_by_first_thread, dot_warps=dot_by_warps, dot_shared_atomic=dot_by_shared_atomic)
def dot(scale, kernel):
    n = 2**23 // scale
    a, b = rand(2, n, dtype=np.float64)
    return kernel, n // 256, 256, (zeros(1, dtype=np.float64), a, b)


@cuda.jit
def segments_by_atomics(out, values, owners):
    i = cuda.grid(1)
    if i < values.size:
        cuda.atomic.add(out, owners[i], values[i])


@cuda.jit
def segments_by_thread(out, values, starts):
    segment = cuda.grid(1)
    if segment < out.size:
        i, total = starts[segment], 0
        while i < starts[segment + 1]:
            total += values[i]
            i += 1
        out[segment] = total


@family(segment_sum_atomics=segments_by_atomics, segment_sum_thread=segments_by_thread)
def segment_sum(scale, kernel):
    n = 2**19 // scale
    lengths = ints(100, n)
    out, values = zeros(n, dtype=np.int32), ints(1000, lengths.sum(), seed=1)
    if kernel is segments_by_thread:
        return kernel, blocks(n, 256), 256, (out, values, starts_of(lengths))
    return (
        kernel,
        blocks(values.size, 256),
        256,
        (out, values, np.repeat(np.arange(n, dtype=np.int32), lengths)),
    )

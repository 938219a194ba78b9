"""Linear algebra other than the plain product."""

import math

import numpy as np
from numba import cuda, float32, int32

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    ALL_LANES,
    blocks,
    ints,
    power_law,
    rand,
    shrunk,
    side,
    starts_of,
    zeros,
)


@cuda.jit
def gram_entries(out, a):
    j, i = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for row in range(cuda.blockIdx.x, a.shape[0], cuda.gridDim.x):
        total += a[row, i] * a[row, j]
    cuda.atomic.add(out, (i, j), total)


@family(gram_4_blocks=4, gram_400_blocks=400, gram_40000_blocks=40000)
def gram(scale, count):
    return gram_entries, side(count, scale, 1), (24, 24), (zeros(24, 24), rand(400_000 // scale, 24))


@cuda.jit
def min_plus_single(out, lengths):
    j, i = cuda.grid(2)
    best = lengths[i, j]
    for k in range(lengths.shape[0]):
        best = min(best, lengths[i, k] + lengths[k, j])
    out[i, j] = best


@cuda.jit
def min_plus_four_rows(out, lengths):
    j, quarter = cuda.grid(2)
    i = 4 * quarter
    a, b, c, d = lengths[i, j], lengths[i + 1, j], lengths[i + 2, j], lengths[i + 3, j]
    for k in range(lengths.shape[0]):
        last = lengths[k, j]
        a, b = min(a, lengths[i, k] + last), min(b, lengths[i + 1, k] + last)
        c, d = min(c, lengths[i + 2, k] + last), min(d, lengths[i + 3, k] + last)
    out[i, j], out[i + 1, j], out[i + 2, j], out[i + 3, j] = a, b, c, d


@family(min_plus_one=(min_plus_single, 1), min_plus_four=(min_plus_four_rows, 4))
def min_plus(scale, kernel, rows):
    n = side(1280, scale)
    return kernel, (n // 32, n // 8 // rows), (32, 8), (zeros(n, n, dtype=np.int32), ints(1000, n, n))


@cuda.jit
def update_element(a, u, v):
    i = cuda.grid(1)
    if i < a.size:
        a[i // v.size, i % v.size] -= u[i // v.size] * v[i % v.size]


@cuda.jit
def update_row(a, u, v):
    row = cuda.grid(1)
    if row < u.size:
        for column in range(v.size):
            a[row, column] -= u[row] * v[column]


@cuda.jit
def update_column(a, u, v):
    column = cuda.grid(1)
    if column < v.size:
        for row in range(u.size):
            a[row, column] -= u[row] * v[column]


@family(rank_one_elements=update_element, rank_one_rows=update_row, rank_one_columns=update_column)
def rank_one(scale, kernel):
    n = side(5000, scale, 1)
    u, v = rand(2, n, seed=1, dtype=np.float64)
    threads = n * n if kernel is update_element else n
    return kernel, blocks(threads, 128), 128, (rand(n, n, dtype=np.float64), u, v)


@cuda.jit
def attend(out, queries, keys, values):
    total = cuda.local.array(32, float32)
    i, head = cuda.grid(2)
    for d in range(32):
        total[d] = 0
    weights = float32(0)
    for j in range(i + 1):
        score = float32(0)
        for d in range(32):
            score += queries[head, i, d] * keys[head, j, d]
        weight = math.exp(score * float32(0.177))
        weights += weight
        for d in range(32):
            total[d] += weight * values[head, j, d]
    for d in range(32):
        out[head, i, d] = total[d] / weights


@alone
def causal_attention(scale):
    heads, length = side(48, scale, 1), side(1024, scale, 64)
    return attend, (length // 64, heads), (64, 1), (zeros(heads, length, 32), *rand(3, heads, length, 32))


@cuda.jit
def quantised_matvec(out, packed, scales, x):
    """A byte holds two weights, and 128 weights share a scale."""
    row, total = cuda.blockIdx.x, float32(0)
    for k in range(cuda.threadIdx.x, packed.shape[1], cuda.blockDim.x):
        low, high = int32(packed[row, k] & 15) - 8, int32(packed[row, k] >> 4) - 8
        total += scales[row, k // 64] * (float32(low) * x[2 * k] + float32(high) * x[2 * k + 1])
    for offset in (16, 8, 4, 2, 1):
        total += cuda.shfl_xor_sync(ALL_LANES, total, offset)
    if cuda.laneid == 0:
        cuda.atomic.add(out, row, total)


@family(four_bit_32_threads=32, four_bit_1024_threads=1024)
def four_bit_matvec(scale, threads):
    rows = shrunk(14336, scale)
    arguments = zeros(rows), ints(256, rows, 2048, dtype=np.uint8), rand(rows, 32, seed=1), rand(4096, seed=2)
    return quantised_matvec, rows, threads, arguments


@cuda.jit
def aggregate_by_feature(out, starts, columns, dense):
    feature, row = cuda.threadIdx.x, cuda.blockIdx.x * cuda.blockDim.y + cuda.threadIdx.y
    if row < out.shape[0]:
        total = float32(0)
        for k in range(starts[row], starts[row + 1]):
            total += dense[columns[k], feature]
        out[row, feature] = total


@cuda.jit
def aggregate_by_row(out, starts, columns, dense):
    row = cuda.grid(1)
    if row < out.shape[0]:
        for k in range(starts[row], starts[row + 1]):
            for feature in range(dense.shape[1]):
                out[row, feature] += dense[columns[k], feature]


@family(
    sparse_dense_features=(aggregate_by_feature, (64, 4), 4), sparse_dense_rows=(aggregate_by_row, 256, 256)
)
def sparse_times_dense(scale, kernel, block, rows_per_block):
    n = 300_000 // scale
    starts = starts_of(power_law(n, 3, 200))
    arguments = zeros(n, 64), starts, ints(n, starts[-1], seed=1), rand(n, 64, seed=2)
    return kernel, blocks(n, rows_per_block), block, arguments

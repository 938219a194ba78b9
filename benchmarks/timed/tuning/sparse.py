"""Sparse matrices and graphs in compressed rows: row r owns entries starts[r] to starts[r + 1]."""

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import ALL_LANES, blocks, ints, power_law, rand, starts_of, zeros


@cuda.jit
def spmv_by_thread(out, starts, columns, values, x):
    row = cuda.grid(1)
    if row < out.size:
        total = float32(0)
        for j in range(starts[row], starts[row + 1]):
            total += values[j] * x[columns[j]]
        out[row] = total


@cuda.jit
def spmv_by_warp(out, starts, columns, values, x):
    row = cuda.grid(1) >> 5
    if row < out.size:
        total = float32(0)
        for j in range(starts[row] + cuda.laneid, starts[row + 1], 32):
            total += values[j] * x[columns[j]]
        for offset in (16, 8, 4, 2, 1):
            total += cuda.shfl_down_sync(ALL_LANES, total, offset)
        if cuda.laneid == 0:
            out[row] = total


@cuda.jit
def spmv_by_ellpack(out, columns, values, x):
    row = cuda.grid(1)
    if row < out.size:
        total = float32(0)
        for j in range(columns.shape[0]):
            total += values[j, row] * x[columns[j, row]]
        out[row] = total


@family(
    banded_thread=(spmv_by_thread, 256), banded_warp=(spmv_by_warp, 8), banded_ellpack=(spmv_by_ellpack, 256)
)
def spmv_banded(scale, kernel, rows_per_block):
    """Every row has 24 entries near the diagonal."""
    n = 2**20 // scale
    columns = (np.arange(n, dtype=np.int32)[:, None] + np.sort(ints(200, n, 24))) % n
    values = rand(n, 24)
    matrix = starts_of(np.full(n, 24)), columns.ravel(), values.ravel()
    if kernel is spmv_by_ellpack:
        matrix = columns.T.copy(), values.T.copy()
    return kernel, blocks(n, rows_per_block), 256, (zeros(n), *matrix, rand(n, seed=1))


@family(power_law_thread=(spmv_by_thread, 128), power_law_warp=(spmv_by_warp, 4))
def spmv_power_law(scale, kernel, rows_per_block):
    n = 2**20 // scale
    starts = starts_of(power_law(n, 5, 5000))
    arguments = zeros(n), starts, ints(n, starts[-1]), rand(starts[-1], seed=1), rand(n, seed=2)
    return kernel, blocks(n, rows_per_block), 128, arguments


@cuda.jit
def expand_frontier(reached, depth, starts, neighbours, level):
    node = cuda.grid(1)
    if node >= depth.size or depth[node] != level:
        return
    for edge in range(starts[node], starts[node + 1]):
        other = neighbours[edge]
        if depth[other] == -1:
            cuda.atomic.max(reached, other, 1)


@alone
def breadth_first_step(scale):
    """A fifth of the nodes are on the frontier, and a fifth have not been reached."""
    n = 2**22 // scale
    starts = starts_of(1 + ints(15, n))
    arguments = zeros(n, dtype=np.int32), ints(5, n, seed=1) - 1, starts, ints(n, starts[-1], seed=2), 3
    return expand_frontier, n // 256, 256, arguments

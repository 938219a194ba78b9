"""Problems that each keep a table or a stack of their own."""

import math

import numpy as np
from numba import cuda, float32, float64, int32

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    blocks,
    ints,
    rand,
    shrunk,
    side,
    zeros,
)

CAPACITY = 511


@cuda.jit
def pack_by_thread(out, weights, values):
    best = cuda.local.array(512, int32)
    bag = cuda.grid(1)
    if bag >= out.size:
        return
    for room in range(CAPACITY + 1):
        best[room] = 0
    for item in range(weights.shape[1]):
        weight, value = weights[bag, item], values[bag, item]
        for room in range(CAPACITY, weight - 1, -1):
            best[room] = max(best[room], best[room - weight] + value)
    out[bag] = best[CAPACITY]


@cuda.jit
def pack_by_block(out, weights, values):
    best = cuda.shared.array((2, 512), int32)
    bag, room, now = cuda.blockIdx.x, cuda.threadIdx.x, 0
    best[0, room] = 0
    for item in range(weights.shape[1]):
        cuda.syncthreads()
        weight, most = weights[bag, item], best[now, room]
        if room >= weight:
            most = max(most, best[now, room - weight] + values[bag, item])
        now = 1 - now
        best[now, room] = most
    if room == CAPACITY:
        out[bag] = best[now, room]


@family(knapsack_thread=pack_by_thread, knapsack_block=pack_by_block)
def knapsacks(scale, kernel):
    bags, items = shrunk(20_000, scale), side(48, scale, 6)
    arguments = zeros(bags, dtype=np.int32), 1 + ints(120, bags, items), ints(1000, bags, items, seed=1)
    if kernel is pack_by_thread:
        return kernel, blocks(bags, 64), 64, arguments
    return kernel, bags, 512, arguments


@cuda.jit(device=True)
def alignment_cost(row, series, query):
    """Dynamic time warping, keeping one row of the table."""
    row[0] = abs(series[0] - query[0])
    for j in range(1, query.size):
        row[j] = row[j - 1] + abs(series[0] - query[j])
    for i in range(1, series.size):
        sample, diagonal = series[i], row[0]
        row[0] += abs(sample - query[0])
        for j in range(1, query.size):
            above = row[j]
            row[j] = abs(sample - query[j]) + min(diagonal, above, row[j - 1])
            diagonal = above
    return row[query.size - 1]


@cuda.jit
def time_warp_in_local(out, series, query):
    row = cuda.local.array(48, float32)
    s = cuda.grid(1)
    if s < out.size:
        out[s] = alignment_cost(row, series[s], query)


@cuda.jit
def time_warp_in_shared(out, series, query):
    rows = cuda.shared.array((128, 48), float32)
    s = cuda.grid(1)
    if s < out.size:
        out[s] = alignment_cost(rows[cuda.threadIdx.x], series[s], query)


@family(time_warping_local=time_warp_in_local, time_warping_shared=time_warp_in_shared)
def time_warping(scale, kernel):
    n = 150_000 // scale
    return kernel, blocks(n, 128), 128, (zeros(n), rand(n, side(64, scale, 8)), rand(48, seed=1))


@cuda.jit(device=True)
def resonance(x, centre, width):
    return math.exp(-x) * width / ((x - centre) ** 2 + width**2)


@cuda.jit
def integrate_adaptively(out, centres, widths, tolerance):
    ends = cuda.local.array(24, float64)
    i = cuda.grid(1)
    if i >= out.size:
        return
    centre, width = centres[i], widths[i]
    start, waiting, total = 0.0, 1, 0.0
    ends[0] = 1.0
    while waiting > 0:
        end = ends[waiting - 1]
        middle = (start + end) / 2
        trapezoid = (end - start) * (resonance(start, centre, width) + resonance(end, centre, width)) / 2
        midpoint = (end - start) * resonance(middle, centre, width)
        if abs(trapezoid - midpoint) > tolerance and waiting < 24:
            ends[waiting] = middle
            waiting += 1
        else:
            total += (trapezoid + 2 * midpoint) / 3
            start = end
            waiting -= 1
    out[i] = total


@alone
def adaptive_integrals(scale):
    n = 300_000 // scale
    widths = 10 ** (-3 * rand(n, seed=1, dtype=np.float64))
    arguments = zeros(n, dtype=np.float64), rand(n, dtype=np.float64), widths, 1e-4
    return integrate_adaptively, blocks(n, 128), 128, arguments


@cuda.jit
def count_in_range(out, tree, low, high):
    waiting = cuda.local.array(32, int32)
    q = cuda.grid(1)
    if q >= out.size:
        return
    waiting[0] = 1
    top, found = 1, 0
    while top > 0:
        top -= 1
        node = waiting[top]
        if tree[node, 1] < low[q] or tree[node, 0] > high[q]:
            continue
        if 2 * node >= tree.shape[0]:
            found += 1
        else:
            waiting[top] = 2 * node + 1
            waiting[top + 1] = 2 * node
            top += 2
    out[q] = found


@alone
def interval_tree(scale):
    """Counts the bookings that each period touches. Node k spans its children, 2k and 2k + 1."""
    leaves, queries = 2**20 // scale, 1_000_000 // scale
    begins = np.cumsum(rand(leaves))
    levels = [np.column_stack([begins, begins + 5 * rand(leaves, seed=1)])]
    while len(levels[0]) > 1:
        pairs = levels[0].reshape(-1, 2, 2)
        levels.insert(0, np.column_stack([pairs[:, :, 0].min(1), pairs[:, :, 1].max(1)]))
    low = begins[-1] * rand(queries, seed=2)
    arguments = (
        zeros(queries, dtype=np.int32),
        np.vstack([zeros(1, 2), *levels]),
        low,
        low + 4 * rand(queries, seed=3),
    )
    return count_in_range, blocks(queries, 64), 64, arguments

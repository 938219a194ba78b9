"""What a database does: grouping, ranking, merging and filtering."""

import numpy as np
from numba import cuda, float32, float64, int64

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import blocks, ints, rand, shrunk, skewed, starts_of, zeros


@cuda.jit
def revenue_in_global(totals, region, day, price):
    for i in range(cuda.grid(1), day.size, cuda.gridsize(1)):
        if 100 <= day[i] < 190:
            cuda.atomic.add(totals, region[i], price[i])


@cuda.jit
def revenue_in_local(totals, region, day, price):
    mine = cuda.local.array(12, float64)
    for r in range(12):
        mine[r] = 0
    for i in range(cuda.grid(1), day.size, cuda.gridsize(1)):
        if 100 <= day[i] < 190:
            mine[region[i]] += price[i]
    for r in range(12):
        cuda.atomic.add(totals, r, mine[r])


@cuda.jit
def revenue_by_warp(totals, region, day, price):
    tables = cuda.shared.array((8, 12), float64)
    warp, lane = cuda.threadIdx.x // 32, cuda.threadIdx.x % 32
    if lane < 12:
        tables[warp, lane] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), day.size, cuda.gridsize(1)):
        if 100 <= day[i] < 190:
            cuda.atomic.add(tables, (warp, region[i]), price[i])
    cuda.syncthreads()
    if lane < 12:
        cuda.atomic.add(totals, lane, tables[warp, lane])


@family(group_by_global=revenue_in_global, group_by_local=revenue_in_local, group_by_shared=revenue_by_warp)
def group_by(scale, kernel):
    n = 30_000_000 // scale
    columns = skewed(12, n, dtype=np.uint8), ints(365, n, seed=1), rand(n, seed=2, dtype=np.float64)
    return kernel, shrunk(528, scale), 256, (zeros(12, dtype=np.float64), *columns)


@cuda.jit
def best_by_insertion(out, scores):
    best = cuda.local.array(8, float32)
    user = cuda.grid(1)
    if user >= scores.shape[1]:
        return
    best[:] = -1
    for item in range(scores.shape[0]):
        score, k = scores[item, user], 7
        if score > best[7]:
            while k > 0 and best[k - 1] < score:
                best[k] = best[k - 1]
                k -= 1
            best[k] = score
    for k in range(8):
        out[k, user] = best[k]


@cuda.jit
def best_by_passes(out, scores):
    user = cuda.grid(1)
    if user >= scores.shape[1]:
        return
    ceiling, ceiling_item = float32(2), -1
    for k in range(8):
        best, best_item = float32(-1), -1
        for item in range(scores.shape[0]):
            score = scores[item, user]
            if score > best and (score < ceiling or (score == ceiling and item > ceiling_item)):
                best, best_item = score, item
        out[k, user] = best
        ceiling, ceiling_item = best, best_item


@family(top_8_insertion=best_by_insertion, top_8_passes=best_by_passes)
def top_8(scale, kernel):
    users = 200_000 // scale
    return kernel, blocks(users, 128), 128, (zeros(8, users), rand(300, users))


@cuda.jit
def merge_stretch(out, a, b, length):
    first = cuda.grid(1) * length
    if first >= out.size:
        return
    i, high = max(0, first - b.size), min(first, a.size)
    while i < high:
        middle = (i + high) // 2
        if a[middle] <= b[first - middle - 1]:
            i = middle + 1
        else:
            high = middle
    j = first - i
    for k in range(first, min(first + length, out.size)):
        if j >= b.size or (i < a.size and a[i] <= b[j]):
            out[k] = a[i]
            i += 1
        else:
            out[k] = b[j]
            j += 1


@family(merge_by_1=1, merge_by_8=8, merge_by_256=256)
def merge(scale, length):
    n = 8_000_000 // scale
    a, b = np.cumsum(ints(100, 2, n), 1, np.int32)
    return merge_stretch, blocks(2 * n, 128 * length), 128, (zeros(2 * n, dtype=np.int32), a, b, length)


@cuda.jit
def interpolate_by_scanning(out, x, knots, values):
    i = cuda.grid(1)
    k = 0
    while knots[k + 1] < x[i]:
        k += 1
    out[i] = values[k] + (values[k + 1] - values[k]) * (x[i] - knots[k]) / (knots[k + 1] - knots[k])


@cuda.jit
def interpolate_by_halving(out, x, knots, values):
    i = cuda.grid(1)
    k = 0
    for step in (32, 16, 8, 4, 2, 1):
        if knots[k + step] < x[i]:
            k += step
    out[i] = values[k] + (values[k + 1] - values[k]) * (x[i] - knots[k]) / (knots[k + 1] - knots[k])


@family(interpolate_scanning=interpolate_by_scanning, interpolate_halving=interpolate_by_halving)
def interpolate(scale, kernel):
    n = 2**24 // scale
    return (
        kernel,
        n // 1024,
        1024,
        (zeros(n), rand(n), np.linspace(0, 1, 65, dtype=np.float32) ** 2, rand(65, seed=1)),
    )


@cuda.jit
def maybe_present(out, bits, keys):
    i = cuda.grid(1)
    if i >= keys.size:
        return
    mixed = int64(keys[i])
    for _ in range(6):
        mixed = ((mixed ^ (mixed >> 15)) * 0x2C1B3C6D + 1) & 0xFFFFFFFF
        if not bits[(mixed >> 5) % bits.size] >> (mixed & 31) & 1:
            return
    out[i] = 1


@alone
def bloom_filter(scale):
    n = 10**7 // scale
    bits = ints(2**32, 25_000_000 // scale, dtype=np.uint32)
    return maybe_present, blocks(n, 256), 256, (zeros(n, dtype=np.uint8), bits, ints(2**31 - 1, n, seed=1))


@cuda.jit
def count_common(out, pairs, starts, items):
    p = cuda.grid(1)
    if p < out.size:
        i, j, common = starts[pairs[p, 0]], starts[pairs[p, 1]], 0
        i_end, j_end = starts[pairs[p, 0] + 1], starts[pairs[p, 1] + 1]
        while i < i_end and j < j_end:
            a, b = items[i], items[j]
            common += a == b
            i += a <= b
            j += b <= a
        out[p] = common


@alone
def set_intersections(scale):
    n, sets = 2_000_000 // scale, 200_000 // scale
    lengths = 10 + ints(50, sets)
    items = np.cumsum(1 + ints(9, sets, 60, seed=1), 1, np.int32)[np.arange(60) < lengths[:, None]]
    arguments = zeros(n, dtype=np.int32), ints(sets, n, 2, seed=2), starts_of(lengths), items
    return count_common, blocks(n, 128), 128, arguments

"""Tables of records: joining, summarising and measuring them."""

import math

import numpy as np
from numba import cuda, float32, int32, int64

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    ALL_LANES,
    blocks,
    ints,
    rand,
    shrunk,
    shuffled,
    side,
    zeros,
)


@cuda.jit
def digits_with_thread_rows(totals, keys, shift):
    counts = cuda.shared.array((128, 32), int32)
    t = cuda.threadIdx.x
    for digit in range(32):
        counts[t, digit] = 0
    for i in range(cuda.grid(1), keys.size, cuda.gridsize(1)):
        counts[t, keys[i] >> shift & 31] += 1
    cuda.syncthreads()
    if t < 32:
        total = 0
        for other in range(128):
            total += counts[other, t]
        totals[t, cuda.blockIdx.x] = total


@cuda.jit
def digits_with_thread_columns(totals, keys, shift):
    counts = cuda.shared.array((32, 128), int32)
    t = cuda.threadIdx.x
    for digit in range(32):
        counts[digit, t] = 0
    for i in range(cuda.grid(1), keys.size, cuda.gridsize(1)):
        counts[keys[i] >> shift & 31, t] += 1
    cuda.syncthreads()
    if t < 32:
        total = 0
        for other in range(128):
            total += counts[t, other]
        totals[t, cuda.blockIdx.x] = total


@family(radix_digits_rows=digits_with_thread_rows, radix_digits_columns=digits_with_thread_columns)
def radix_digits(scale, kernel):
    """The counting step of a radix sort, with a set of counters for each thread."""
    grid = shrunk(8192, scale)
    return kernel, grid, 128, (zeros(32, grid, dtype=np.int32), ints(2**30, grid * 4096), 10)


@cuda.jit
def follow_chains(out, wanted, heads, following, keys, values):
    i = cuda.grid(1)
    if i >= wanted.size:
        return
    entry = heads[wanted[i] % heads.size]
    while entry >= 0:
        if keys[entry] == wanted[i]:
            out[i] = values[entry]
            return
        entry = following[entry]
    out[i] = -1


@alone
def chained_join(scale):
    """Looks up keys in a hash table whose buckets are linked lists. Half of them are there."""
    n, buckets, probes = 3_000_000 // scale, 1_000_003 // scale, 12_000_000 // scale
    keys = shuffled(2 * n)[:n].copy()
    order = np.argsort(keys % buckets).astype(np.int32)
    bucket = keys[order] % buckets
    same = bucket[1:] == bucket[:-1]
    heads, following = np.full(buckets, -1, np.int32), np.full(n, -1, np.int32)
    following[order[:-1][same]] = order[1:][same]
    first = np.append(True, ~same)
    heads[bucket[first]] = order[first]
    arguments = zeros(probes), ints(2 * n, probes, seed=1), heads, following, keys, rand(n, seed=2)
    return follow_chains, blocks(probes, 512), 512, arguments


@cuda.jit
def lowest_by_thread(out, prices, first, last):
    q = cuda.grid(1)
    if q < out.size:
        lowest = prices[first[q]]
        for i in range(first[q] + 1, last[q]):
            if prices[i] < lowest:
                lowest = prices[i]
        out[q] = lowest


@cuda.jit
def lowest_by_block(out, prices, first, last):
    q = cuda.blockIdx.x
    lowest = float32(2)
    for i in range(first[q] + cuda.threadIdx.x, last[q], 32):
        lowest = min(lowest, prices[i])
    for distance in (1, 2, 4, 8, 16):
        lowest = min(lowest, cuda.shfl_xor_sync(ALL_LANES, lowest, distance))
    if cuda.threadIdx.x == 0:
        out[q] = lowest


@cuda.jit
def lowest_by_summaries(out, prices, first, last, lowest_of_32):
    q = cuda.grid(1)
    if q < out.size:
        i, end, lowest = int64(first[q]), last[q], float32(2)
        while i < end:
            if i % 32 == 0 and i + 32 <= end:
                lowest = min(lowest, lowest_of_32[i // 32])
                i += 32
            else:
                lowest = min(lowest, prices[i])
                i += 1
        out[q] = lowest


@family(
    range_minimum_thread=lowest_by_thread,
    range_minimum_block=lowest_by_block,
    range_minimum_summaries=lowest_by_summaries,
)
def range_minimum(scale, kernel):
    n, queries = shrunk(20_000_000, scale, 32), 400_000 // scale
    prices, first = rand(n), ints(n - 1000, queries, seed=1)
    arguments = zeros(queries), prices, first, first + 1 + ints(1000, queries, seed=2)
    if kernel is lowest_by_block:
        return kernel, queries, 32, arguments
    summaries = (prices.reshape(-1, 32).min(1),) if kernel is lowest_by_summaries else ()
    return kernel, blocks(queries, 256), 256, (*arguments, *summaries)


@cuda.jit
def worst_fall(out, prices):
    stock = cuda.grid(1)
    if stock < prices.shape[0]:
        peak, worst = prices[stock, 0], float32(0)
        for minute in range(1, prices.shape[1]):
            peak = max(peak, prices[stock, minute])
            worst = max(worst, (peak - prices[stock, minute]) / peak)
        out[stock] = worst


@family(drawdown_by_stock=("C", 256), drawdown_by_minute=("F", 256), drawdown_spread_out=("F", 32))
def largest_drawdown(scale, order, block):
    stocks = side(4000, scale, 1)
    prices = 200 + np.cumsum(rand(stocks, side(8000, scale, 1)) - np.float32(0.5), 1)
    return worst_fall, blocks(stocks, block), block, (zeros(stocks), np.asarray(prices, order=order))


@cuda.jit
def trip_length(out, from_latitude, from_longitude, to_latitude, to_longitude):
    i = cuda.grid(1)
    if i < out.size:
        a, b = math.radians(from_latitude[i]), math.radians(to_latitude[i])
        across = math.radians(to_longitude[i] - from_longitude[i])
        h = math.sin((b - a) / 2) ** 2 + math.cos(a) * math.cos(b) * math.sin(across / 2) ** 2
        out[i] = 2 * 6371.0 * math.asin(math.sqrt(h))


@cuda.jit(fastmath=True)
def trip_length_in_float32(out, from_latitude, from_longitude, to_latitude, to_longitude):
    i, radian, half = cuda.grid(1), float32(math.pi / 180), float32(0.5)
    if i < out.size:
        a, b = from_latitude[i] * radian, to_latitude[i] * radian
        up = math.sin((b - a) * half)
        across = math.sin((to_longitude[i] - from_longitude[i]) * radian * half)
        h = up * up + math.cos(a) * math.cos(b) * across * across
        out[i] = float32(2 * 6371) * math.asin(math.sqrt(h))


@family(haversine_plain=trip_length, haversine_float32=trip_length_in_float32)
def haversine(scale, kernel):
    n = 12_000_000 // scale
    return kernel, blocks(n, 384), 384, (zeros(n), *(120 * rand(4, n) - 60))


@cuda.jit
def fill_gaps(readings, typical):
    sensor, row = cuda.grid(2)
    if row < readings.shape[0] and sensor < readings.shape[1] and math.isnan(readings[row, sensor]):
        readings[row, sensor] = typical[sensor]


@alone
def fill_missing(scale):
    rows = 250_000 // scale
    readings = rand(rows, 50, dtype=np.float64)
    readings[readings < 0.04] = np.nan
    return fill_gaps, (1, blocks(rows, 8)), (64, 8), (readings, rand(50, seed=1, dtype=np.float64))

"""Many threads updating few cells: histograms, compaction and maxima."""

import numpy as np
from numba import cuda, float32, int32

from benchmarks.timed.case import family, separately
from benchmarks.timed.data import blocks, ints, rand, shrunk, skewed, zeros


@cuda.jit
def count_in_global(counts, data):
    for i in range(cuda.grid(1), data.size, cuda.gridsize(1)):
        cuda.atomic.add(counts, data[i], 1)


@cuda.jit
def count_in_shared(counts, data):
    mine = cuda.shared.array(256, int32)
    t = cuda.threadIdx.x
    mine[t] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), data.size, cuda.gridsize(1)):
        cuda.atomic.add(mine, data[i], 1)
    cuda.syncthreads()
    cuda.atomic.add(counts, t, mine[t])


def count_bytes(scale, kernel, source):
    data = source(256, 2**25 // scale, dtype=np.uint8)
    return kernel, shrunk(2048, scale), 256, (zeros(256, dtype=np.int32), data)


@family(bytes_global=count_in_global, bytes_shared=count_in_shared)
def uniform_bytes(scale, kernel):
    return count_bytes(scale, kernel, ints)


@family(skewed_bytes_global=count_in_global, skewed_bytes_shared=count_in_shared)
def skewed_bytes(scale, kernel):
    return count_bytes(scale, kernel, skewed)


@cuda.jit
def scatter_add(totals, index, weights):
    i = cuda.grid(1)
    if i < index.size:
        cuda.atomic.add(totals, index[i], weights[i])


@separately(scatter_add_uniform=ints, scatter_add_skewed=skewed)
def scatter_adds(scale, source):
    n, bins = 2**24 // scale, 2**20 // scale
    return scatter_add, n // 256, 256, (zeros(bins), source(bins, n), rand(n, seed=1))


@cuda.jit
def keep_by_thread(count, out, a, limit):
    i = cuda.grid(1)
    if a[i] < limit:
        out[cuda.atomic.add(count, 0, 1)] = a[i]


@cuda.jit
def keep_by_block(count, out, a, limit):
    counters = cuda.shared.array(2, int32)  # how many the block keeps, and where they go
    i, t = cuda.grid(1), cuda.threadIdx.x
    if t == 0:
        counters[0] = 0
    cuda.syncthreads()
    value, place = a[i], -1
    if value < limit:
        place = cuda.atomic.add(counters, 0, 1)
    cuda.syncthreads()
    if t == 0:
        counters[1] = cuda.atomic.add(count, 0, counters[0])
    cuda.syncthreads()
    if place >= 0:
        out[counters[1] + place] = value


@family(compact_thread=keep_by_thread, compact_block=keep_by_block)
def compact(scale, kernel):
    n = 2**24 // scale
    return kernel, n // 512, 512, (zeros(1, dtype=np.int32), zeros(n), rand(n), np.float32(0.3))


@cuda.jit
def max_of_each(out, a):
    i = cuda.grid(1)
    if i < a.size:
        cuda.atomic.max(out, 0, a[i])


@cuda.jit
def max_of_own(out, a):
    best = float32(0)
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        best = max(best, a[i])
    cuda.atomic.max(out, 0, best)


@family(maximum_each=(max_of_each, 1), maximum_own_first=(max_of_own, 64))
def maximum(scale, kernel, each):
    n = 2**23 // scale
    return kernel, blocks(n, 256 * each), 256, (zeros(1), rand(n))

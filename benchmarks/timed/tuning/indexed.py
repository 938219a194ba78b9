"""Addresses that come from the data: gathers, scatters, searches and chains."""

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import alone, family, separately
from benchmarks.timed.data import ints, rand, shrunk, shuffled, side, zeros


@cuda.jit
def gather(out, table, index):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = table[index[i]]


def in_order(limit, n):
    return np.sort(ints(limit, n))


def in_clusters(limit, n):
    """Each run of 64 indices falls within 256 elements."""
    return np.repeat(ints(limit - 256, n // 64), 64) + ints(256, n, seed=1)


@separately(
    gather_from_l1=(2**12, ints),
    gather_from_l2=(2**21, ints),
    gather_from_dram=(2**27, ints),
    gather_sorted=(2**26, in_order),
    gather_clustered=(2**26, in_clusters),
)
def gathers(scale, entries, indices):
    n, entries = 2**24 // scale, shrunk(entries, scale, 512)
    return gather, n // 256, 256, (zeros(n), rand(entries), indices(entries, n))


@cuda.jit
def scatter(out, a, index):
    i = cuda.grid(1)
    if i < a.size:
        out[index[i]] = a[i]


@alone
def scatter_permutation(scale):
    n = 2**24 // scale
    return scatter, n // 256, 256, (zeros(n, dtype=np.float64), rand(n, dtype=np.float64), shuffled(n))


@cuda.jit(device=True)
def lower_bound(keys, low, high, wanted):
    while low < high:
        middle = (low + high) // 2
        if keys[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@cuda.jit
def search_whole(out, keys, queries):
    i = cuda.grid(1)
    if i < queries.size:
        out[i] = lower_bound(keys, 0, keys.size, queries[i])


@cuda.jit
def search_samples_first(out, keys, queries):
    samples = cuda.shared.array(256, float32)
    step = keys.size // 256
    samples[cuda.threadIdx.x] = keys[(cuda.threadIdx.x + 1) * step - 1]
    cuda.syncthreads()
    i = cuda.grid(1)
    if i < queries.size:
        part = lower_bound(samples, 0, 255, queries[i])
        out[i] = lower_bound(keys, part * step, (part + 1) * step, queries[i])


@family(search_plain=search_whole, search_sampled=search_samples_first)
def search(scale, kernel):
    n = 2**22 // scale
    return kernel, n // 256, 256, (zeros(n, dtype=np.int32), np.sort(rand(n)), rand(n, seed=1))


@cuda.jit
def chase(out, following, steps):
    i = cuda.grid(1)
    at = i
    for _ in range(steps):
        at = following[at]
    out[i] = at


@alone
def pointer_chase(scale):
    threads = side(2048, scale, 64)
    arguments = zeros(threads, dtype=np.int32), shuffled(2**25 // scale), side(1000, scale, 1)
    return chase, threads // 64, 64, arguments


@cuda.jit
def probe(found, table, queries):
    i = cuda.grid(1)
    if i >= queries.size:
        return
    key = queries[i]
    slot = (key * 2654435761) % table.size
    while table[slot] != -1 and table[slot] != key:
        slot = (slot + 1) % table.size
    found[i] = table[slot] == key


@alone
def hash_misses(scale):
    """Looks for absent keys in a table that is 70% full."""
    n, slots = 2**23 // scale, 3_000_017 // scale
    table = np.where(rand(slots) < 0.7, ints(2**30, slots, seed=1), np.int32(-1))
    return probe, n // 128, 128, (zeros(n, dtype=np.uint8), table, 2**30 + ints(2**30, n, seed=2))

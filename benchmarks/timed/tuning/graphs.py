"""Graphs, trees and hash tables."""

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import blocks, ints, power_law, rand, shrunk, skewed, starts_of, zeros


@cuda.jit
def push_rank(out, sources, targets, share):
    edge = cuda.grid(1)
    if edge < sources.size:
        cuda.atomic.add(out, targets[edge], share[sources[edge]])


@cuda.jit
def pull_rank(out, sources, starts, share):
    node = cuda.grid(1)
    if node < out.size:
        total = float32(0)
        for source in sources[starts[node] : starts[node + 1]]:
            total += share[source]
        out[node] = total


@family(pagerank_edges=push_rank, pagerank_nodes=pull_rank)
def pagerank(scale, kernel):
    n = 2**21 // scale
    degrees = power_law(n, 3, 2000)
    sources, share = skewed(n, degrees.sum(), seed=1), rand(n, seed=2)
    if kernel is pull_rank:
        return kernel, blocks(n, 256), 256, (zeros(n), sources, starts_of(degrees), share)
    targets = np.repeat(np.arange(n, dtype=np.int32), degrees)
    return kernel, blocks(sources.size, 256), 256, (zeros(n), sources, targets, share)


@cuda.jit
def predict(out, samples, features, thresholds):
    """Node k of a tree has the children 2k and 2k + 1. A leaf's threshold is its prediction."""
    i = cuda.grid(1)
    total = float32(0)
    for tree in range(features.shape[0]):
        node = 1
        while node < features.shape[1]:
            node = 2 * node + (samples[i, features[tree, node]] > thresholds[tree, node])
        total += thresholds[tree, node]
    out[i] = total / features.shape[0]


@alone
def random_forest(scale):
    n = shrunk(2**19, scale, 128)
    return predict, n // 128, 128, (zeros(n), rand(n, 20), ints(20, 40, 1024, seed=1), rand(40, 2048, seed=2))


@cuda.jit
def insert(table, keys):
    i = cuda.grid(1)
    key = keys[i]
    slot = (key * 40503 >> 3) & (table.size - 1)
    while True:
        found = cuda.atomic.cas(table, slot, 0, key)
        if found == 0 or found == key:
            return
        slot = (slot + 1) & (table.size - 1)


@alone
def hash_insert(scale):
    n = 2**23 // scale
    return insert, n // 256, 256, (zeros(2 * n, dtype=np.int32), 1 + ints(2**30, n))


@cuda.jit
def find_roots(out, parents):
    i = cuda.grid(1)
    node = i
    while parents[node] != node:
        node = parents[node]
    out[i] = node


@alone
def union_find_roots(scale):
    """Each node hangs from a random earlier one, but one in twenty is a root."""
    n = 2**23 // scale
    nodes = np.arange(n, dtype=np.int32)
    parents = np.where(rand(n) < 0.05, nodes, (nodes * rand(n, seed=1)).astype(np.int32))
    return find_roots, n // 256, 256, (zeros(n, dtype=np.int32), parents)

"""Distances between points, and the two steps of k-means."""

import math

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import family
from benchmarks.timed.data import (
    ints,
    rand,
    shrunk,
    side,
    zeros,
)

CENTRES, FEATURES = 32, 16


@cuda.jit(device=True)
def nearest(point, centres):
    best, least = 0, float32(math.inf)
    for c in range(centres.shape[0]):
        distance = float32(0)
        for f in range(centres.shape[1]):
            distance += (point[f] - centres[c, f]) * (point[f] - centres[c, f])
        if distance < least:
            best, least = c, distance
    return best


@cuda.jit
def assign_rows(labels, points, centres):
    i = cuda.grid(1)
    labels[i] = nearest(points[i], centres)


@cuda.jit
def assign_columns(labels, points, centres):
    i = cuda.grid(1)
    labels[i] = nearest(points[:, i], centres)


@cuda.jit
def assign_on_chip(labels, points, centres):
    near, point = cuda.shared.array((CENTRES, FEATURES), float32), cuda.local.array(FEATURES, float32)
    i = cuda.grid(1)
    for k in range(cuda.threadIdx.x, CENTRES * FEATURES, cuda.blockDim.x):
        near[k // FEATURES, k % FEATURES] = centres[k // FEATURES, k % FEATURES]
    for f in range(FEATURES):
        point[f] = points[i, f]
    cuda.syncthreads()
    labels[i] = nearest(point, near)


@family(assign_aos=assign_rows, assign_soa=assign_columns, assign_shared=assign_on_chip)
def kmeans_assign(scale, kernel):
    n = 2**20 // scale
    points = rand(n, FEATURES).T.copy() if kernel is assign_columns else rand(n, FEATURES)
    return kernel, n // 256, 256, (zeros(n, dtype=np.int32), points, rand(CENTRES, FEATURES, seed=1))


@cuda.jit
def collect_in_global(sums, points, labels):
    for i in range(cuda.grid(1), labels.size, cuda.gridsize(1)):
        for f in range(FEATURES):
            cuda.atomic.add(sums, (labels[i], f), points[i, f])


@cuda.jit
def collect_in_shared(sums, points, labels):
    mine = cuda.shared.array((CENTRES, FEATURES), float32)
    c, own = cuda.threadIdx.x // FEATURES, cuda.threadIdx.x % FEATURES
    mine[c, own] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), labels.size, cuda.gridsize(1)):
        for f in range(FEATURES):
            cuda.atomic.add(mine, (labels[i], f), points[i, f])
    cuda.syncthreads()
    cuda.atomic.add(sums, (c, own), mine[c, own])


@family(collect_global=collect_in_global, collect_shared=collect_in_shared)
def kmeans_collect(scale, kernel):
    n = 2**20 // scale
    arguments = zeros(CENTRES, FEATURES), rand(n, FEATURES), ints(CENTRES, n, seed=1)
    return kernel, shrunk(264, scale), CENTRES * FEATURES, arguments


@cuda.jit
def all_distances(out, points):
    j, i = cuda.grid(2)
    total = 0.0
    for f in range(points.shape[1]):
        total += (points[i, f] - points[j, f]) ** 2
    out[i, j] = math.sqrt(total)


@cuda.jit
def mirrored_distances(out, points):
    j, i = cuda.grid(2)
    if j <= i:
        return
    total = 0.0
    for f in range(points.shape[1]):
        total += (points[i, f] - points[j, f]) ** 2
    out[i, j] = out[j, i] = math.sqrt(total)


@family(distances_all=all_distances, distances_mirrored=mirrored_distances)
def distances(scale, kernel):
    n = side(4096, scale, 16)
    return kernel, (n // 16, n // 16), (16, 16), (zeros(n, n), rand(n, 10, dtype=np.float64))

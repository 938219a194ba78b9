"""Particles that meet a grid, or their neighbours."""

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import family
from benchmarks.timed.data import blocks, ints, rand, side, zeros


@cuda.jit
def deposit(density, xs, ys):
    p = cuda.grid(1)
    if p < xs.size:
        i, j = int(ys[p]), int(xs[p])
        down, right = ys[p] - i, xs[p] - j
        cuda.atomic.add(density, (i, j), (1 - down) * (1 - right))
        cuda.atomic.add(density, (i, j + 1), (1 - down) * right)
        cuda.atomic.add(density, (i + 1, j), down * (1 - right))
        cuda.atomic.add(density, (i + 1, j + 1), down * right)


@family(deposit_unsorted=False, deposit_sorted=True)
def cloud_in_cell(scale, by_cell):
    n, cells = 4_000_000 // scale, side(512, scale, 1)
    xs, ys = (cells - 1) * rand(2, n)
    if by_cell:
        order = np.argsort(ys.astype(np.int32) * cells + xs.astype(np.int32))
        xs, ys = xs[order], ys[order]
    return deposit, blocks(n, 256), 256, (zeros(cells + 1, cells + 1), xs, ys)


@cuda.jit(device=True)
def lennard_jones(places, i, j):
    dx, dy, dz = places[i, 0] - places[j, 0], places[i, 1] - places[j, 1], places[i, 2] - places[j, 2]
    squared = dx * dx + dy * dy + dz * dz + float32(0.8)
    if squared > float32(1.4):
        return float32(0)
    sixth = float32(1) / (squared * squared * squared)
    return float32(4) * sixth * (sixth - float32(1))


@cuda.jit
def energy_by_rows(out, places, counts, neighbours):
    i = cuda.grid(1)
    if i < out.size:
        total = float32(0)
        for k in range(counts[i]):
            total += lennard_jones(places, i, neighbours[i, k])
        out[i] = total


@cuda.jit
def energy_by_columns(out, places, counts, neighbours):
    i = cuda.grid(1)
    if i < out.size:
        total = float32(0)
        for k in range(counts[i]):
            total += lennard_jones(places, i, neighbours[k, i])
        out[i] = total


@cuda.jit
def energy_by_pairs(out, places, counts, neighbours):
    i, k = cuda.blockIdx.x, cuda.threadIdx.x
    if k < counts[i]:
        cuda.atomic.add(out, i, lennard_jones(places, i, neighbours[i, k]))


@family(
    neighbours_rows=(energy_by_rows, 64),
    neighbours_columns=(energy_by_columns, 64),
    neighbours_pairs=(energy_by_pairs, 1),
)
def neighbour_list(scale, kernel, per_block):
    n = 500_000 // scale
    neighbours = (np.arange(n, dtype=np.int32)[:, None] + ints(3000, n, 64, seed=1)) % n
    if kernel is energy_by_columns:
        neighbours = neighbours.T.copy()
    return kernel, blocks(n, per_block), 64, (zeros(n), rand(n, 3), 30 + ints(35, n, seed=2), neighbours)

"""Work for every pair of points."""

import math

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    blocks,
    rand,
    side,
    zeros,
)


@cuda.jit
def pull_plain(out, bodies):
    i = cuda.grid(1)
    ax = ay = az = 0.0
    for j in range(bodies.shape[0]):
        dx, dy, dz = bodies[j, 0] - bodies[i, 0], bodies[j, 1] - bodies[i, 1], bodies[j, 2] - bodies[i, 2]
        pull = bodies[j, 3] / math.sqrt(dx**2 + dy**2 + dz**2 + 0.01) ** 3
        ax += pull * dx
        ay += pull * dy
        az += pull * dz
    out[i, 0], out[i, 1], out[i, 2] = ax, ay, az


@cuda.jit(fastmath=True)
def pull_in_tiles(out, bodies):
    tile = cuda.shared.array((128, 4), float32)
    i, t = cuda.grid(1), cuda.threadIdx.x
    x, y, z = bodies[i, 0], bodies[i, 1], bodies[i, 2]
    ax = ay = az = float32(0)
    for first in range(0, bodies.shape[0], 128):
        for field in range(4):
            tile[t, field] = bodies[first + t, field]
        cuda.syncthreads()
        for j in range(128):
            dx, dy, dz = tile[j, 0] - x, tile[j, 1] - y, tile[j, 2] - z
            inverse = float32(1) / math.sqrt(dx * dx + dy * dy + dz * dz + float32(0.01))
            pull = tile[j, 3] * inverse * inverse * inverse
            ax += pull * dx
            ay += pull * dy
            az += pull * dz
        cuda.syncthreads()
    out[i, 0], out[i, 1], out[i, 2] = ax, ay, az


@family(nbody_plain=pull_plain, nbody_tiled=pull_in_tiles)
def nbody(scale, kernel):
    n = side(32768, scale, 128)
    return kernel, n // 128, 128, (zeros(n, 3), rand(n, 4))


@cuda.jit
def count_smaller_before(out, a):
    i = cuda.grid(1)
    if i < a.size:
        count = 0
        for j in range(i):
            if a[j] < a[i]:
                count += 1
        out[i] = count


@alone
def triangular_count(scale):
    n = side(50_000, scale, 1)
    return count_smaller_before, blocks(n, 256), 256, (zeros(n, dtype=np.int32), rand(n))

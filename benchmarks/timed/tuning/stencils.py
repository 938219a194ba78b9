"""Each output depends on its neighbours, in one, two and three dimensions."""

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import family
from benchmarks.timed.data import blocks, rand, side, zeros

TAPS = 33
WEIGHTS = rand(TAPS, seed=1)


@cuda.jit
def filter_plain(out, a, weights):
    i = cuda.grid(1)
    total = 0.0
    for k in range(weights.size):
        if i + k < a.size:
            total += weights[k] * a[i + k]
    out[i] = total


@cuda.jit
def filter_constant(out, a, _):
    weights = cuda.const.array_like(WEIGHTS)
    i = cuda.grid(1)
    total = float32(0)
    for k in range(TAPS):
        if i + k < a.size:
            total += weights[k] * a[i + k]
    out[i] = total


@cuda.jit
def filter_shared(out, a, weights):
    window, taps = cuda.shared.array(288, float32), cuda.shared.array(TAPS, float32)
    i, t = cuda.grid(1), cuda.threadIdx.x
    window[t] = a[i]
    if t < TAPS - 1:
        window[256 + t] = a[i + 256] if i + 256 < a.size else float32(0)
    if t < TAPS:
        taps[t] = weights[t]
    cuda.syncthreads()
    total = float32(0)
    for k in range(TAPS):
        total += taps[k] * window[t + k]
    out[i] = total


@family(fir_plain=filter_plain, fir_constant=filter_constant, fir_shared=filter_shared)
def fir(scale, kernel):
    n = 2**24 // scale
    return kernel, n // 256, 256, (zeros(n), rand(n), WEIGHTS.copy())


@cuda.jit
def relax(out, a):
    j, i = cuda.grid(2)
    if 0 < i < a.shape[0] - 1 and 0 < j < a.shape[1] - 1:
        out[i, j] = 0.25 * (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1])


@cuda.jit
def relax_crosswise(out, a):
    i, j = cuda.grid(2)
    if 0 < i < a.shape[0] - 1 and 0 < j < a.shape[1] - 1:
        out[i, j] = 0.25 * (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1])


@cuda.jit
def relax_in_tiles(out, a):
    tile = cuda.shared.array((18, 18), float32)
    j, i = cuda.grid(2)
    x, y = cuda.threadIdx.x + 1, cuda.threadIdx.y + 1
    rows, columns = a.shape
    tile[y, x] = a[i, j]
    if y == 1 and i > 0:
        tile[0, x] = a[i - 1, j]
    if y == 16 and i < rows - 1:
        tile[17, x] = a[i + 1, j]
    if x == 1 and j > 0:
        tile[y, 0] = a[i, j - 1]
    if x == 16 and j < columns - 1:
        tile[y, 17] = a[i, j + 1]
    cuda.syncthreads()
    if 0 < i < rows - 1 and 0 < j < columns - 1:
        out[i, j] = float32(0.25) * (tile[y - 1, x] + tile[y + 1, x] + tile[y, x - 1] + tile[y, x + 1])


@family(
    jacobi_plain=(relax, (32, 8)),
    jacobi_crosswise=(relax_crosswise, (32, 32)),
    jacobi_tiled=(relax_in_tiles, (16, 16)),
)
def jacobi(scale, kernel, block):
    n = side(6144, scale)
    return kernel, (n // block[0], n // block[1]), block, (zeros(n, n), rand(n, n))


@cuda.jit(device=True)
def diffused(u, z, y, x):
    around = (
        u[z - 1, y, x] + u[z + 1, y, x] + u[z, y - 1, x] + u[z, y + 1, x] + u[z, y, x - 1] + u[z, y, x + 1]
    )
    return u[z, y, x] + 0.1 * (around - 6 * u[z, y, x])


@cuda.jit
def heat_by_cell(out, u):
    x, y, z = cuda.grid(3)
    if 0 < z < u.shape[0] - 1 and 0 < y < u.shape[1] - 1 and 0 < x < u.shape[2] - 1:
        out[z, y, x] = diffused(u, z, y, x)


@cuda.jit
def heat_by_pillar(out, u):
    x, y = cuda.grid(2)
    if 0 < y < u.shape[1] - 1 and 0 < x < u.shape[2] - 1:
        for z in range(1, u.shape[0] - 1):
            out[z, y, x] = diffused(u, z, y, x)


@family(heat_cells=heat_by_cell, heat_pillars=heat_by_pillar)
def heat(scale, kernel):
    n = side(320, scale, 8)
    arguments = zeros(192, n, n, dtype=np.float64), rand(192, n, n, dtype=np.float64)
    if kernel is heat_by_cell:
        return kernel, (n // 8, n // 8, 24), (8, 8, 8), arguments
    return kernel, (blocks(n, 32), n // 4), (32, 4), arguments

"""Every element is visited once, but in different orders."""

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import alone, family, separately
from benchmarks.timed.data import blocks, rand, shrunk, side, zeros


@cuda.jit
def scale_own_chunk(out, a, length):
    first = length * cuda.grid(1)
    source, target = a[first : first + length], out[first : first + length]
    for k in range(source.size):
        target[k] = float32(2) * source[k]


@family(own_chunk_4=4, own_chunk_64=64, own_chunk_1024=1024)
def own_chunk(scale, length):
    n = shrunk(2**25, scale, 2**16)
    return scale_own_chunk, n // length // 64, 64, (zeros(n), rand(n), length)


@cuda.jit
def deal_out(out, a, piles):
    """Like dealing cards into piles: a transpose, spelled with flat indices."""
    i = cuda.grid(1)
    height = a.size // piles
    if i < a.size:
        out[i] = a[i % height * piles + i // height]


@separately(deal_into_3=3, deal_into_17=17, deal_into_1000=1000)
def deals(scale, piles):
    n = shrunk(20_000_000, scale, piles)
    return deal_out, blocks(n, 256), 256, (zeros(n), rand(n), piles)


@cuda.jit
def fill_view(out, step, value):
    view = out[::step]
    i = cuda.grid(1)
    if i < view.size:
        view[view.size - 1 - i] = value


@separately(fill_backwards=1, fill_every_2nd=2, fill_every_8th=8, fill_every_64th=64)
def fills(scale, step):
    n = 2**26 // scale
    return fill_view, blocks(n // step, 256), 256, (zeros(n), step, np.float32(1))


@cuda.jit
def add_along_diagonals(out, a):
    """Thread i adds up the diagonal that starts in column i, and wraps around at the edge."""
    i, n = cuda.grid(1), a.shape[0]
    total = float32(0)
    for row in range(n):
        total += a[row, (row + i) % n]
    out[i] = total


@alone
def wrapped_diagonals(scale):
    n = side(6144, scale, 64)
    return add_along_diagonals, n // 64, 64, (zeros(n), rand(n, n))


def brightest_along(axis):
    @cuda.jit
    def project(out, volume):
        u, v = cuda.grid(2)
        best = float32(0)
        for k in range(volume.shape[axis]):
            if axis == 0:
                best = max(best, volume[k, v, u])
            elif axis == 1:
                best = max(best, volume[v, k, u])
            else:
                best = max(best, volume[v, u, k])
        out[v, u] = best

    return project


@separately(
    brightest_along_z=brightest_along(0),
    brightest_along_y=brightest_along(1),
    brightest_along_x=brightest_along(2),
)
def projections(scale, kernel):
    n = shrunk(384, round(scale ** (1 / 3)), 16)
    return kernel, (n // 16, n // 16), (16, 16), (zeros(n, n), rand(n, n, n))

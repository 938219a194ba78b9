"""Factorisations, transforms and products."""

import math

import numpy as np
from numba import cuda, float32, float64

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    blocks,
    ints,
    rand,
    shrunk,
    side,
    zeros,
)

ORDER = 10


@cuda.jit(device=True)
def factorise(a):
    for j in range(ORDER):
        for i in range(j, ORDER):
            rest = a[i, j]
            for k in range(j):
                rest -= a[i, k] * a[j, k]
            a[i, j] = math.sqrt(rest) if i == j else rest / a[j, j]


@cuda.jit
def cholesky_in_place(matrices):
    m = cuda.grid(1)
    if m < matrices.shape[0]:
        factorise(matrices[m])


@cuda.jit
def cholesky_in_local(matrices):
    a = cuda.local.array((ORDER, ORDER), float64)
    m = cuda.grid(1)
    if m < matrices.shape[0]:
        for i in range(ORDER):
            for j in range(i + 1):
                a[i, j] = matrices[m, i, j]
        factorise(a)
        for i in range(ORDER):
            for j in range(i + 1):
                matrices[m, i, j] = a[i, j]


@cuda.jit
def cholesky_in_shared(matrices):
    ours = cuda.shared.array((32, ORDER, ORDER), float64)
    t, first = cuda.threadIdx.x, cuda.blockIdx.x * 32
    for k in range(t, 32 * ORDER * ORDER, 32):
        m, i, j = k // (ORDER * ORDER), k // ORDER % ORDER, k % ORDER
        ours[m, i, j] = matrices[first + m, i, j]
    cuda.syncthreads()
    factorise(ours[t])
    cuda.syncthreads()
    for k in range(t, 32 * ORDER * ORDER, 32):
        m, i, j = k // (ORDER * ORDER), k // ORDER % ORDER, k % ORDER
        matrices[first + m, i, j] = ours[m, i, j]


@family(
    cholesky_in_place=(cholesky_in_place, 128),
    cholesky_local=(cholesky_in_local, 128),
    cholesky_shared=(cholesky_in_shared, 32),
)
def many_choleskys(scale, kernel, block):
    n = shrunk(250_000, scale, 32)
    return kernel, blocks(n, block), block, (rand(n, ORDER, ORDER, dtype=np.float64) + ORDER * np.eye(ORDER),)


@cuda.jit
def solve_with_pivoting(out, systems):
    a = cuda.local.array((12, 13), float32)
    s, n = cuda.grid(1), systems.shape[0]
    if s >= systems.shape[2]:
        return
    for i in range(n):
        for j in range(n + 1):
            a[i, j] = systems[i, j, s]
    for k in range(n):
        pivot = k
        for i in range(k + 1, n):
            if abs(a[i, k]) > abs(a[pivot, k]):
                pivot = i
        if pivot != k:
            for j in range(k, n + 1):
                a[k, j], a[pivot, j] = a[pivot, j], a[k, j]
        for i in range(n):
            if i != k:
                factor = a[i, k] / a[k, k]
                for j in range(k, n + 1):
                    a[i, j] -= factor * a[k, j]
    for i in range(n):
        out[i, s] = a[i, n] / a[i, i]


@alone
def gauss_jordan(scale):
    n = 200_000 // scale
    return solve_with_pivoting, blocks(n, 96), 96, (zeros(12, n), rand(12, 13, n))


@cuda.jit
def dct_with_tiles_by_column(out, image, waves):
    tile = cuda.shared.array((32, 32), float32)
    across = cuda.shared.array((32, 32), float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    tile[tx, ty] = image[y, x]
    cuda.syncthreads()
    total = float32(0)
    for j in range(8):
        total += tile[tx - tx % 8 + j, ty] * waves[tx % 8, j]
    across[tx, ty] = total
    cuda.syncthreads()
    total = float32(0)
    for i in range(8):
        total += across[tx, ty - ty % 8 + i] * waves[ty % 8, i]
    out[y, x] = total


@cuda.jit
def dct_with_tiles_by_row(out, image, waves):
    tile = cuda.shared.array((32, 32), float32)
    across = cuda.shared.array((32, 32), float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    tile[ty, tx] = image[y, x]
    cuda.syncthreads()
    total = float32(0)
    for j in range(8):
        total += tile[ty, tx - tx % 8 + j] * waves[tx % 8, j]
    across[ty, tx] = total
    cuda.syncthreads()
    total = float32(0)
    for i in range(8):
        total += across[ty - ty % 8 + i, tx] * waves[ty % 8, i]
    out[y, x] = total


@family(dct_tiles_by_column=dct_with_tiles_by_column, dct_tiles_by_row=dct_with_tiles_by_row)
def cosine_transform(scale, kernel):
    """Of each square of 8 x 8, as in JPEG."""
    n = side(3072, scale)
    waves = np.cos(np.outer(np.arange(8), 2 * np.arange(8) + 1) * np.pi / 16).astype(np.float32)
    return kernel, (n // 32, n // 32), (32, 32), (zeros(n, n), rand(n, n), waves)


@cuda.jit
def kronecker_by_input(out, a, b):
    j, i = cuda.grid(2)
    p, q = b.shape
    if i < a.shape[0] and j < a.shape[1]:
        for k in range(p):
            for m in range(q):
                out[i * p + k, j * q + m] = a[i, j] * b[k, m]


@cuda.jit
def kronecker_by_output(out, a, b):
    column, row = cuda.grid(2)
    p, q = b.shape
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = a[row // p, column // q] * b[row % p, column % q]


@family(kronecker_inputs=(kronecker_by_input, 1), kronecker_outputs=(kronecker_by_output, 12))
def kronecker_product(scale, kernel, threads_per_input):
    n = side(500, scale, 1)
    a, b = rand(n, n, dtype=np.float64), rand(12, 12, seed=1, dtype=np.float64)
    count = blocks(n * threads_per_input, 16)
    return kernel, (count, count), (16, 16), (zeros(12 * n, 12 * n, dtype=np.float64), a, b)


@cuda.jit
def multiply_every_pair(out, a, b):
    i, j = cuda.grid(2)
    if i < a.size and j < b.size:
        cuda.atomic.add(out, i + j, a[i] * b[j])


@cuda.jit
def multiply_by_power(out, a, b):
    power = cuda.grid(1)
    if power < out.size:
        total = 0
        for i in range(max(0, power - b.size + 1), min(power + 1, a.size)):
            total += a[i] * b[power - i]
        out[power] = total


@family(polynomials_pairs=multiply_every_pair, polynomials_powers=multiply_by_power)
def polynomial_product(scale, kernel):
    n = side(12_000, scale, 1)
    arguments = zeros(2 * n - 1, dtype=np.int32), ints(100, n), ints(100, n, seed=1)
    if kernel is multiply_every_pair:
        return kernel, (blocks(n, 32), blocks(n, 8)), (32, 8), arguments
    return kernel, blocks(2 * n - 1, 256), 256, arguments


@cuda.jit
def substitute_forwards(x, lower, b):
    t = cuda.threadIdx.x
    for column in range(x.size):
        if t == 0:
            x[column] = b[column] / lower[column, column]
        cuda.syncthreads()
        for row in range(column + 1 + t, x.size, cuda.blockDim.x):
            b[row] -= lower[row, column] * x[column]
        cuda.syncthreads()


@alone
def triangular_solve(scale):
    """Each unknown needs all those before it, so one block does everything."""
    n = side(2000, scale, 1)
    lower = np.tril(rand(n, n, dtype=np.float64)) + n * np.eye(n)
    return substitute_forwards, 1, 512, (zeros(n, dtype=np.float64), lower, rand(n, seed=1, dtype=np.float64))

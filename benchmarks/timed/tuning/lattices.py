"""One step of a simulation on a grid."""

import math

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    blocks,
    ints,
    rand,
    side,
    zeros,
)


@cuda.jit
def life_by_modulo(out, board):
    x, y = cuda.grid(2)
    height, width = board.shape
    alive = 0
    for dy in (-1, 0, 1):
        for dx in (-1, 0, 1):
            if dx != 0 or dy != 0:
                alive += board[(y + dy) % height, (x + dx) % width]
    out[y, x] = alive == 3 or (alive == 2 and board[y, x] == 1)


@cuda.jit
def life_by_selection(out, board):
    x, y = cuda.grid(2)
    height, width = board.shape
    up, down = y - 1 if y > 0 else height - 1, y + 1 if y < height - 1 else 0
    left, right = x - 1 if x > 0 else width - 1, x + 1 if x < width - 1 else 0
    alive = board[up, left] + board[up, x] + board[up, right] + board[y, left] + board[y, right]
    alive += board[down, left] + board[down, x] + board[down, right]
    out[y, x] = alive == 3 or (alive == 2 and board[y, x] == 1)


@family(
    life_modulo=(life_by_modulo, (32, 8)),
    life_selection=(life_by_selection, (32, 8)),
    life_tall_blocks=(life_by_selection, (2, 32)),
)
def life(scale, kernel, block):
    n = side(8000, scale)
    return (
        kernel,
        (n // block[0], n // block[1]),
        block,
        (zeros(n, n, dtype=np.uint8), ints(2, n, n, dtype=np.uint8)),
    )


@cuda.jit
def wave_step(previous, now, speed):
    x, y = cuda.grid(2)
    if x < 2 or y < 2 or x >= now.shape[1] - 2 or y >= now.shape[0] - 2:
        return
    near = now[y, x - 1] + now[y, x + 1] + now[y - 1, x] + now[y + 1, x]
    far = now[y, x - 2] + now[y, x + 2] + now[y - 2, x] + now[y + 2, x]
    previous[y, x] = 2 * now[y, x] - previous[y, x] + speed[y, x] * (16 * near - far - 60 * now[y, x]) / 12


@alone
def wave(scale):
    n = side(5000, scale, 1)
    return (
        wave_step,
        (blocks(n, 64), blocks(n, 4)),
        (64, 4),
        (rand(n, n), rand(n, n, seed=1), rand(n, n, seed=2)),
    )


SHARES = np.outer([1, 4, 1], [1, 4, 1]).astype(np.float32).ravel() / 36


@cuda.jit(device=True)
def collide(f):
    shares = cuda.const.array_like(SHARES)
    density = ux = uy = float32(0)
    for q in range(9):
        density += f[q]
        ux += float32(q % 3 - 1) * f[q]
        uy += float32(q // 3 - 1) * f[q]
    ux, uy = ux / density, uy / density
    for q in range(9):
        along = (q % 3 - 1) * ux + (q // 3 - 1) * uy
        calm = shares[q] * density * (1 + 3 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy))
        f[q] += 1.2 * (calm - f[q])


@cuda.jit
def boltzmann_by_cell(out, cells):
    f = cuda.local.array(9, float32)
    x, y = cuda.grid(2)
    for q in range(9):
        f[q] = cells[y + 2 - q // 3, x + 2 - q % 3, q]
    collide(f)
    for q in range(9):
        out[y, x, q] = f[q]


@cuda.jit
def boltzmann_by_plane(out, planes):
    f = cuda.local.array(9, float32)
    x, y = cuda.grid(2)
    for q in range(9):
        f[q] = planes[q, y + 2 - q // 3, x + 2 - q % 3]
    collide(f)
    for q in range(9):
        out[q, y, x] = f[q]


@family(boltzmann_aos=boltzmann_by_cell, boltzmann_soa=boltzmann_by_plane)
def boltzmann(scale, kernel):
    n = side(2048, scale)
    cells = 1 + rand(n + 2, n + 2, 9)
    arguments = zeros(n, n, 9), cells
    if kernel is boltzmann_by_plane:
        arguments = zeros(9, n, n), cells.transpose(2, 0, 1).copy()
    return kernel, (n // 32, n // 4), (32, 4), arguments


@cuda.jit(device=True)
def maybe_flip(spins, chances, y, x):
    last = spins.shape[0] - 1  # one less than a power of two
    around = (
        spins[(y - 1) & last, x]
        + spins[(y + 1) & last, x]
        + spins[y, (x - 1) & last]
        + spins[y, (x + 1) & last]
    )
    cost = 2 * spins[y, x] * around
    if cost <= 0 or chances[y, x] < math.exp(-0.44 * cost):
        spins[y, x] = -spins[y, x]


@cuda.jit
def ising_every_cell(spins, chances):
    x, y = cuda.grid(2)
    if (x + y) % 2 == 0:
        maybe_flip(spins, chances, y, x)


@cuda.jit
def ising_black_cells(spins, chances):
    half, y = cuda.grid(2)
    maybe_flip(spins, chances, y, 2 * half + y % 2)


@family(ising_all=(ising_every_cell, 1), ising_black=(ising_black_cells, 2))
def ising(scale, kernel, step):
    n = side(4096, scale)
    return kernel, (n // 16 // step, n // 16), (16, 16), (2 * ints(2, n, n) - 1, rand(n, n, seed=1))


@cuda.jit(device=True)
def thomas(x, diagonal):
    """Solves in place a system with -1 on both sides of the diagonal."""
    for k in range(1, x.size):
        factor = 1 / diagonal[k - 1]
        diagonal[k] -= factor
        x[k] += factor * x[k - 1]
    x[x.size - 1] /= diagonal[x.size - 1]
    for k in range(x.size - 2, -1, -1):
        x[k] = (x[k] + x[k + 1]) / diagonal[k]


@cuda.jit
def solve_rows(x, diagonal):
    i = cuda.grid(1)
    if i < x.shape[0]:
        thomas(x[i], diagonal[i])


@cuda.jit
def solve_columns(x, diagonal):
    i = cuda.grid(1)
    if i < x.shape[1]:
        thomas(x[:, i], diagonal[:, i])


@family(tridiagonal_rows=solve_rows, tridiagonal_columns=solve_columns)
def tridiagonal(scale, kernel):
    n = 60_000 // scale
    x, diagonal = rand(n, 200, dtype=np.float64), 3 + rand(n, 200, seed=1, dtype=np.float64)
    arguments = (x, diagonal) if kernel is solve_rows else (x.T.copy(), diagonal.T.copy())
    return kernel, blocks(n, 96), 96, arguments

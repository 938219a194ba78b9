"""A block steps its own small system through time, with barriers between the steps."""

import numpy as np
from numba import cuda, float64, uint8

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import ints, rand, shrunk, side


@cuda.jit
def rod_with_two_barriers(rods, steps):
    heat = cuda.shared.array(512, float64)
    t = cuda.threadIdx.x
    heat[t] = rods[cuda.blockIdx.x, t]
    for _ in range(steps):
        cuda.syncthreads()
        new = 0.5 * heat[t] + 0.25 * (heat[max(t - 1, 0)] + heat[min(t + 1, 511)])
        cuda.syncthreads()
        heat[t] = new
    rods[cuda.blockIdx.x, t] = heat[t]


@cuda.jit
def rod_in_pieces(rods, steps):
    """A thread has four neighbouring cells, so a warp's 64-bit loads meet in the same banks."""
    heat = cuda.shared.array((2, 512), float64)
    first = 4 * cuda.threadIdx.x
    for k in range(first, first + 4):
        heat[0, k] = rods[cuda.blockIdx.x, k]
    for step in range(steps):
        cuda.syncthreads()
        old, new = heat[step % 2], heat[1 - step % 2]
        for k in range(first, first + 4):
            new[k] = 0.5 * old[k] + 0.25 * (old[max(k - 1, 0)] + old[min(k + 1, 511)])
    for k in range(first, first + 4):
        rods[cuda.blockIdx.x, k] = heat[steps % 2, k]


@family(rods_two_barriers=(rod_with_two_barriers, 512), rods_in_pieces=(rod_in_pieces, 128))
def cooling_rods(scale, kernel, threads):
    count = shrunk(2000, scale)
    return kernel, count, threads, (rand(count, 512, dtype=np.float64), 300)


@cuda.jit
def life_on_a_torus(board, generations):
    cells = cuda.shared.array((32, 32), uint8)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    alive = board[y, x]
    for _ in range(generations):
        cells[y, x] = alive
        cuda.syncthreads()
        around = 0
        for dy in (31, 0, 1):
            for dx in (31, 0, 1):
                around += cells[(y + dy) % 32, (x + dx) % 32]
        alive = uint8(around == 3 or (around == 4 and alive == 1))
        cuda.syncthreads()
    board[y, x] = alive


@alone
def life_in_one_block(scale):
    return life_on_a_torus, 1, (32, 32), (ints(2, 32, 32, dtype=np.uint8), side(2000, scale, 1))

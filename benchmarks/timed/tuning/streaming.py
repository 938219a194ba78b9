"""Kernels that touch each element once, and so are limited by memory or by how they are launched."""

import numpy as np
from numba import cuda, uint8

from benchmarks.timed.case import alone, family, separately
from benchmarks.timed.data import blocks, ints, rand, shrunk, side, zeros


@cuda.jit
def strided(out, a, step):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i * step]


@family(stride_1=1, stride_4=4, stride_32=32)
def stride(scale, step):
    """Copies one field out of records of `step` floats."""
    n = 2**23 // scale
    return strided, n // 256, 256, (zeros(n), rand(n * step), step)


@cuda.jit
def add_strided(out, a, b):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = a[i] + b[i]


@family(grid_of_8=8, grid_of_132=132, grid_of_1056=1056)
def grid(scale, count):
    n = 2**25 // scale
    return add_strided, count, 256, (zeros(n), rand(n), rand(n))


@cuda.jit
def saxpy_each(y, x, factor):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i >= y.size:
        return
    y[i] += factor * x[i]


@cuda.jit
def saxpy_chunk(y, x, factor):
    first = 16 * cuda.grid(1)
    for i in range(first, min(first + 16, y.size)):
        y[i] += factor * x[i]


@family(
    saxpy_one_each=(saxpy_each, 512, 1),
    saxpy_tiny_blocks=(saxpy_each, 32, 1),
    saxpy_chunks=(saxpy_chunk, 256, 16),
)
def saxpy(scale, kernel, threads, each):
    n = 10**8 // scale
    return kernel, blocks(n, threads * each), threads, (rand(n), rand(n, seed=1), np.float32(2.5))


@cuda.jit
def move_rows(state, dt):
    i = cuda.grid(1)
    if i < state.shape[0]:
        for axis in range(3):
            state[i, axis] += dt * state[i, 3 + axis]


@cuda.jit
def move_columns(state, dt):
    i = cuda.grid(1)
    if i < state.shape[1]:
        for axis in range(3):
            state[axis, i] += dt * state[3 + axis, i]


@family(particles_aos=move_rows, particles_soa=move_columns)
def particles(scale, kernel):
    """A particle has a position, a velocity, a mass and a charge."""
    n = 6_000_000 // scale
    state = rand(n, 8) if kernel is move_rows else rand(n, 8).T.copy()
    return kernel, blocks(n, 128), 128, (state, np.float32(0.01))


@cuda.jit
def gray_by_floats(out, image):
    x, y = cuda.grid(2)
    if y < out.shape[0] and x < out.shape[1]:
        out[y, x] = uint8(0.25 * image[y, x, 0] + 0.625 * image[y, x, 1] + 0.125 * image[y, x, 2])


@cuda.jit
def gray_by_integers(out, image):
    x, y = cuda.grid(2)
    if y < out.shape[0] and x < out.shape[1]:
        out[y, x] = (2 * image[y, x, 0] + 5 * image[y, x, 1] + image[y, x, 2]) >> 3


@cuda.jit
def gray_by_flat_index(out, image):
    i = cuda.grid(1)
    if i < out.size:
        y, x = i // out.shape[1], i % out.shape[1]
        out[y, x] = (2 * image[y, x, 0] + 5 * image[y, x, 1] + image[y, x, 2]) >> 3


@family(gray_float64=gray_by_floats, gray_integer=gray_by_integers, gray_flat=gray_by_flat_index)
def gray(scale, kernel):
    height, width = side(4320, scale, 1), side(7680, scale, 1)
    arguments = zeros(height, width, dtype=np.uint8), ints(256, height, width, 3, dtype=np.uint8)
    if kernel is gray_by_flat_index:
        return kernel, blocks(height * width, 256), 256, arguments
    return kernel, (blocks(width, 16), blocks(height, 16)), (16, 16), arguments


@cuda.jit
def add_ten(out, a):
    i = cuda.grid(1)
    if i < a.size:
        out[i] = a[i] + 10


@separately(tiny_map=4096, small_map=2**20)
def little_maps(scale, length):
    n = shrunk(length, scale)
    return add_ten, blocks(n, 128), 128, (zeros(n), rand(n))


@cuda.jit
def sum_serially(out, a):
    total = 0.0
    for i in range(a.size):
        total += a[i]
    out[0] = total


@alone
def serial_sum(scale):
    return sum_serially, 1, 1, (zeros(1), rand(200_000 // scale))

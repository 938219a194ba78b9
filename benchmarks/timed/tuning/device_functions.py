"""Kernels that do most of their work in device functions."""

import math

import numpy as np
from numba import cuda, float32, int32, uint32

from benchmarks.timed.case import family
from benchmarks.timed.data import (
    ints,
    side,
    zeros,
)


@cuda.jit(device=True, inline="always")
def corner_height(x, y):
    h = uint32(x * 374761393 + y * 668265263)
    h = uint32((h ^ (h >> 13)) * 1274126177)
    return float32(uint32(h ^ (h >> 16))) * float32(2**-32)


@cuda.jit(device=True)
def terrain(x, y):
    """Five layers of smooth noise, each twice as fine as the last."""
    total, weight = float32(0), float32(0.5)
    for _ in range(5):
        left, top = int32(x), int32(y)
        u, v = x - float32(left), y - float32(top)
        u, v = u * u * (float32(3) - u - u), v * v * (float32(3) - v - v)
        a, b = corner_height(left, top), corner_height(left + 1, top)
        c, d = corner_height(left, top + 1), corner_height(left + 1, top + 1)
        upper, lower = a + u * (b - a), c + u * (d - c)
        total += weight * (upper + v * (lower - upper))
        x, y, weight = x + x, y + y, weight * float32(0.5)
    return total


@cuda.jit
def slope_by_three_calls(out, step):
    column, row = cuda.grid(2)
    x, y = float32(column) * step, float32(row) * step
    here = terrain(x, y)
    out[row, column] = math.hypot(terrain(x + step, y) - here, terrain(x, y + step) - here)


@cuda.jit
def slope_by_shared_heights(out, step):
    heights = cuda.shared.array((17, 17), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    for k in range(16 * ty + tx, 17 * 17, 256):
        x, y = 16 * cuda.blockIdx.x + k % 17, 16 * cuda.blockIdx.y + k // 17
        heights[k // 17, k % 17] = terrain(float32(x) * step, float32(y) * step)
    cuda.syncthreads()
    column, row = cuda.grid(2)
    here = heights[ty, tx]
    out[row, column] = math.hypot(heights[ty, tx + 1] - here, heights[ty + 1, tx] - here)


@family(terrain_three_calls=slope_by_three_calls, terrain_shared_heights=slope_by_shared_heights)
def terrain_slope(scale, kernel):
    n = side(3072, scale, 16)
    return kernel, (n // 16, n // 16), (16, 16), (zeros(n, n), np.float32(1 / 64))


@cuda.jit(device=True)
def digits_by_recursion(n):
    if n < 10:
        return n
    return n % 10 + digits_by_recursion(n // 10)


@cuda.jit(device=True)
def digits_by_loop(n):
    total = 0
    while n > 0:
        total += n % 10
        n //= 10
    return total


def digit_sums(add_digits):
    @cuda.jit
    def of_each(out, a):
        i = cuda.grid(1)
        out[i] = add_digits(a[i])

    return of_each


@family(digit_sum_recursive=digit_sums(digits_by_recursion), digit_sum_loop=digit_sums(digits_by_loop))
def digit_sum(scale, kernel):
    n = 2**23 // scale
    return kernel, n // 256, 256, (zeros(n, dtype=np.int32), ints(10**15, n, dtype=np.int64))

"""Powers, logarithms and angles, of real and complex numbers."""

import math

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import family
from benchmarks.timed.data import (
    rand,
    zeros,
)


@cuda.jit(device=True)
def by_operator(x):
    return x**1.5


@cuda.jit(device=True)
def by_pow(x):
    return math.pow(x, float32(1.5))


@cuda.jit(device=True)
def by_logarithm(x):
    return math.exp(float32(1.5) * math.log(x))


def power_sums(power):
    @cuda.jit
    def add_powers(out, a):
        i = cuda.grid(1)
        total = float32(0)
        for k in range(a.shape[0]):
            total += power(a[k, i])
        out[i] = total

    return add_powers


@family(
    three_halves_operator=power_sums(by_operator),
    three_halves_pow=power_sums(by_pow),
    three_halves_logarithm=power_sums(by_logarithm),
)
def three_halves(scale, kernel):
    n = 2**21 // scale
    return kernel, n // 256, 256, (zeros(n), 1 + rand(16, n))


@cuda.jit
def newton_by_powers(out, starts):
    i = cuda.grid(1)
    z = starts[i]
    for _ in range(12):
        z -= (z**3 - 1) / (3 * z**2)
    out[i] = math.atan2(z.imag, z.real)


@cuda.jit
def newton_by_products(out, starts):
    i = cuda.grid(1)
    z = starts[i]
    for _ in range(12):
        square = z * z
        z -= (square * z - float32(1)) / (float32(3) * square)
    out[i] = math.atan2(z.imag, z.real)


@family(cube_roots_powers=newton_by_powers, cube_roots_products=newton_by_products)
def cube_roots(scale, kernel):
    """Which cube root of 1 Newton's method reaches from each start, as an angle."""
    n = 2**22 // scale
    starts = (4 * rand(2 * n) - 2).view(np.complex64)
    return kernel, n // 256, 256, (zeros(n), starts)

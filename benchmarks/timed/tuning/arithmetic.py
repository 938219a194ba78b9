"""Kernels that compute far more than they read."""

import math

import numpy as np
from numba import cuda, float32, float64

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    ints,
    rand,
    side,
    zeros,
)


@cuda.jit
def horner_32(out, a):
    i = cuda.grid(1)
    x, y = a[i], float32(0)
    for _ in range(256):
        y = y * x + float32(0.3)
    out[i] = y


@cuda.jit
def horner_64(out, a):
    i = cuda.grid(1)
    x, y = a[i], 0.0
    for _ in range(256):
        y = y * x + 0.3
    out[i] = y


@family(horner_float32=horner_32, horner_float64=horner_64)
def precision(scale, kernel):
    n = 2**24 // scale
    return kernel, n // 256, 256, (zeros(n), rand(n))


def escape_times(real):
    @cuda.jit
    def escape(out, limit):
        column, row = cuda.grid(2)
        cx, cy = real(-2 + 3 * column / out.shape[1]), real(-1.2 + 2.4 * row / out.shape[0])
        x, y, n = real(0), real(0), 0
        while n < limit and x * x + y * y <= real(4):
            x, y = x * x - y * y + cx, real(2) * x * y + cy
            n += 1
        out[row, column] = n

    return escape


@family(mandelbrot_float32=escape_times(float32), mandelbrot_float64=escape_times(float64))
def mandelbrot(scale, kernel):
    n = side(3072, scale, 16)
    return kernel, (n // 16, n // 16), (16, 16), (zeros(n, n, dtype=np.int32), 500)


def call_prices(real, fastmath=False):
    @cuda.jit(fastmath=fastmath)
    def price(out, spot, strike, years):
        i = cuda.grid(1)
        rate, volatility, half, root_half = real(0.02), real(0.3), real(0.5), real(0.70710678)
        s, k, t = real(spot[i]), real(strike[i]), real(years[i])
        width = volatility * math.sqrt(t)
        d1 = (math.log(s / k) + (rate + half * volatility * volatility) * t) / width
        n1, n2 = half + half * math.erf(d1 * root_half), half + half * math.erf((d1 - width) * root_half)
        out[i] = s * n1 - k * math.exp(-rate * t) * n2

    return price


@family(
    black_scholes_float32=call_prices(float32),
    black_scholes_fastmath=call_prices(float32, fastmath=True),
    black_scholes_float64=call_prices(float64),
)
def black_scholes(scale, kernel):
    n = 2**24 // scale
    return (
        kernel,
        n // 256,
        256,
        (zeros(n), 5 + 25 * rand(n), 1 + 99 * rand(n, seed=1), 0.25 + 9 * rand(n, seed=2)),
    )


@cuda.jit
def euclid(out, left, right):
    i = cuda.grid(1)
    a, b = left[i], right[i]
    while b != 0:
        a, b = b, a % b
    out[i] = a


@alone
def greatest_common_divisor(scale):
    n = 2**23 // scale
    return euclid, n // 128, 128, (zeros(n, dtype=np.int32), ints(10**9, n), ints(10**9, n, seed=1))


@cuda.jit(device=True)
def next_state(state):
    return (1664525 * state + 1013904223) & 0xFFFFFFFF


@cuda.jit
def throw_darts(hits, seeds, darts):
    i = cuda.grid(1)
    state, inside = seeds[i], 0
    for _ in range(darts):
        state = next_state(state)
        x = state / 4294967296.0
        state = next_state(state)
        y = state / 4294967296.0
        if x * x + y * y < 1.0:
            inside += 1
    hits[i] = inside


@alone
def monte_carlo_pi(scale):
    n = side(2**18, scale, 256)
    return (
        throw_darts,
        n // 256,
        256,
        (zeros(n, dtype=np.int32), ints(2**32, n, dtype=np.int64), side(2000, scale, 1)),
    )

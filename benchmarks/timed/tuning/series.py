"""Series and recurrences in floating point."""

import math

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    rand,
    shrunk,
    zeros,
)


@cuda.jit
def sines_in_float64(out, x, amplitudes):
    i = cuda.grid(1)
    total = 0.0
    for k in range(amplitudes.size):
        total += amplitudes[k] * math.sin(k * x[i])
    out[i] = total


@cuda.jit
def sines_in_float32(out, x, amplitudes):
    i = cuda.grid(1)
    total = float32(0)
    for k, amplitude in enumerate(amplitudes):
        total += amplitude * math.sin(float32(k) * x[i])
    out[i] = total


@cuda.jit
def sines_by_rotation(out, x, amplitudes):
    i = cuda.grid(1)
    c, s = math.cos(x[i]), math.sin(x[i])
    real, imaginary, total = float32(1), float32(0), float32(0)
    for amplitude in amplitudes:
        total += amplitude * imaginary
        real, imaginary = real * c - imaginary * s, real * s + imaginary * c
    out[i] = total


@family(
    fourier_float64=sines_in_float64, fourier_float32=sines_in_float32, fourier_rotation=sines_by_rotation
)
def fourier(scale, kernel):
    n = 2**21 // scale
    return kernel, n // 256, 256, (zeros(n), 6 * rand(n), rand(100, seed=1))


@cuda.jit
def solve_kepler(out, anomaly, eccentricity):
    i = cuda.grid(1)
    x, e = math.pi, eccentricity[i]
    for _ in range(50):
        change = (x - e * math.sin(x) - anomaly[i]) / (1 - e * math.cos(x))
        x -= change
        if abs(change) < 1e-10:
            break
    out[i] = x


@alone
def kepler_newton(scale):
    n = 2**23 // scale
    anomaly, eccentricity = rand(2, n, dtype=np.float64)
    return solve_kepler, n // 256, 256, (zeros(n, dtype=np.float64), 6 * anomaly, 0.95 * eccentricity)


@cuda.jit
def logistic_map(out, rates, steps):
    i = cuda.grid(1)
    x = 0.5
    for _ in range(steps):
        x = rates[i] * x * (1 - x)
    out[i] = x


@alone
def logistic_in_one_block(scale):
    return (
        logistic_map,
        1,
        64,
        (zeros(64, dtype=np.float64), 2 + rand(64, dtype=np.float64), 500_000 // scale),
    )


@cuda.jit
def ring_of_cells(out, a, steps):
    """Each thread keeps 96 cells, which takes so many registers that few threads fit."""
    cells = cuda.local.array(96, float32)
    i = cuda.grid(1)
    for k in range(96):
        cells[k] = a[k, i]
    for _ in range(steps):
        first = cells[0]
        for k in range(95):
            cells[k] = float32(0.5) * (cells[k] + cells[k + 1])
        cells[95] = float32(0.5) * (cells[95] + first)
    for k in range(96):
        out[k, i] = cells[k]


@alone
def many_registers(scale):
    n = shrunk(2**18, scale, 128)
    return ring_of_cells, n // 128, 128, (zeros(96, n), rand(96, n), 40)

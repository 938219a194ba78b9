"""Warps whose lanes take different branches, have nothing to do, or wait for the slowest."""

import math

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import family
from benchmarks.timed.data import (
    power_law,
    rand,
    zeros,
)


@cuda.jit
def two_recipes(out, a, run):
    """The first half of `a` takes one recipe and the second half another. Threads swap every `run`."""
    i = cuda.grid(1)
    half = i // run % 2
    k = half * (a.size // 2) + i // (2 * run) * run + i % run
    x = a[k]
    if half == 0:
        for _ in range(40):
            x = math.sqrt(x * x + float32(0.5)) * float32(0.7)
    else:
        for _ in range(40):
            x = math.exp(-x * x) + float32(0.1)
    out[k] = x


@family(recipes_by_parity=1, recipes_by_warp=32)
def recipes(scale, run):
    n = 2**23 // scale
    return two_recipes, n // 256, 256, (zeros(n), rand(n), run)


@cuda.jit
def refine_some(out, a, spacing):
    """One thread in `spacing` has work, until the work runs out."""
    i = cuda.grid(1)
    k = i // spacing
    if i % spacing != 0 or k >= a.size:
        return
    x = a[k]
    for _ in range(60):
        x = math.log(x + float32(1.5))
    out[k] = x


@family(tenth_busy_in_front=1, tenth_busy_spread=10)
def tenth_busy(scale, spacing):
    n = 2**20 // scale
    return refine_some, 10 * n // 256, 256, (zeros(n), rand(n), spacing)


@cuda.jit
def compound(out, years, order):
    k = order[cuda.grid(1)]
    balance = float32(1)
    for _ in range(years[k]):
        balance += float32(0.001) * math.sqrt(balance)
    out[k] = balance


@family(long_tail_as_given=False, long_tail_longest_first=True)
def long_tail(scale, longest_first):
    n = 2**21 // scale
    years = power_law(n, 10, 3000)
    order = np.argsort(-years.astype(np.int16), kind="stable") if longest_first else np.arange(n)
    return compound, n // 128, 128, (zeros(n), years, order.astype(np.int32))

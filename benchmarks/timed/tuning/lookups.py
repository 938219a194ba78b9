"""Addresses that come from the data: in global, constant and shared memory."""

import numpy as np
from numba import cuda, int32

from benchmarks.timed.case import family, separately
from benchmarks.timed.data import ints, rand, shuffled, skewed, zeros


@cuda.jit
def look_up(out, table, index):
    i = cuda.grid(1)
    out[i] = table[index[i]]


def random_runs(limit, count):
    """Runs of 16 neighbours, which start at random places."""
    return (ints(limit - 16, count // 16, 1) + np.arange(16, dtype=np.int32)).ravel()


@separately(look_up_by_zipf=skewed, look_up_in_runs=random_runs)
def large_tables(scale, source):
    n, size = 2**24 // scale, 2**26 // scale
    return look_up, n // 256, 256, (zeros(n), rand(size), source(size, n))


@cuda.jit
def mark(seen, index):
    seen[index[cuda.grid(1)]] = 1


@separately(mark_among_thousands=(4096, np.int32), mark_among_millions=(12_000_000, np.uint8))
def marks(scale, size, dtype):
    n = 2**24 // scale
    return mark, n // 256, 256, (zeros(size, dtype=dtype), ints(size, n))


SUBSTITUTES = shuffled(256)
ROUNDS = 16


@cuda.jit
def substitute_from_constant(out, a, substitutes):
    table = cuda.const.array_like(SUBSTITUTES)
    i = cuda.grid(1)
    value = a[i]
    for turn in range(ROUNDS):
        value = table[value ^ turn]
    out[i] = value


@cuda.jit
def substitute_from_shared(out, a, substitutes):
    table = cuda.shared.array(256, int32)
    table[cuda.threadIdx.x] = substitutes[cuda.threadIdx.x]
    cuda.syncthreads()
    i = cuda.grid(1)
    value = a[i]
    for turn in range(ROUNDS):
        value = table[value ^ turn]
    out[i] = value


@cuda.jit
def substitute_from_global(out, a, substitutes):
    i = cuda.grid(1)
    value = a[i]
    for turn in range(ROUNDS):
        value = substitutes[value ^ turn]
    out[i] = value


@family(
    substitute_constant=substitute_from_constant,
    substitute_shared=substitute_from_shared,
    substitute_global=substitute_from_global,
)
def substitute(scale, kernel):
    n = 2**23 // scale
    return kernel, n // 256, 256, (zeros(n, dtype=np.int32), ints(256, n), SUBSTITUTES.copy())

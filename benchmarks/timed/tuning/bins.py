"""Histograms with few bins or many, and counters that hand out tickets."""

import math

import numpy as np
from numba import cuda, float32, float64, int32

from benchmarks.timed.case import family, separately
from benchmarks.timed.data import (
    ints,
    rand,
    shrunk,
    zeros,
)


@cuda.jit
def tally_directly(totals, keys, amount):
    i = cuda.grid(1)
    if i < keys.size:
        cuda.atomic.add(totals, keys[i], amount)


def tally_in_copies(bins, copies, element):
    """Each block keeps `copies` histograms in shared memory, and its threads take them in turn."""
    cells = bins * copies

    @cuda.jit
    def tally(totals, keys, amount):
        mine = cuda.shared.array(cells, element)
        t = cuda.threadIdx.x
        for k in range(t, cells, cuda.blockDim.x):
            mine[k] = 0
        cuda.syncthreads()
        for i in range(cuda.grid(1), keys.size, cuda.gridsize(1)):
            cuda.atomic.add(mine, keys[i] * copies + t % copies, amount)
        cuda.syncthreads()
        for k in range(t, bins, cuda.blockDim.x):
            total = element(0)
            for copy in range(copies):
                total += mine[k * copies + copy]
            cuda.atomic.add(totals, k, total)

    return tally


def tallied(scale, kernel, bins, dtype):
    n = 2**23 // scale
    count = n // 256 if kernel is tally_directly else shrunk(1024, scale)
    return kernel, count, 256, (zeros(bins, dtype=dtype), ints(bins, n), dtype(1))


@separately(
    tally_1_bin=(tally_directly, 1, np.float32),
    tally_4_bins=(tally_directly, 4, np.int32),
    tally_64_bins=(tally_directly, 64, np.float32),
    tally_128_bins_shared=(tally_in_copies(128, 1, float64), 128, np.float64),
    tally_1000_bins=(tally_directly, 1000, np.int32),
    tally_100000_bins=(tally_directly, 100_000, np.int32),
)
def tallies(scale, kernel, bins, dtype):
    return tallied(scale, kernel, bins, dtype)


@family(
    tally_16_bins_shared=tally_in_copies(16, 1, float32),
    tally_16_bins_4_copies=tally_in_copies(16, 4, float32),
    tally_16_bins_32_copies=tally_in_copies(16, 32, float32),
)
def tally_16_floats(scale, kernel):
    return tallied(scale, kernel, 16, np.float32)


@family(tally_4096_bins_global=tally_directly, tally_4096_bins_shared=tally_in_copies(4096, 1, int32))
def tally_4096_integers(scale, kernel):
    return tallied(scale, kernel, 4096, np.int32)


@cuda.jit
def work_by_tickets(out, a, counter, batch):
    """A thread takes the next `batch` elements whenever it is free."""
    while True:
        first = cuda.atomic.add(counter, 0, batch)
        if first >= a.size:
            break
        for i in range(first, first + batch):
            out[i] = math.erf(a[i])


@family(tickets_for_1=1, tickets_for_4=4)
def ticket_batches(scale, batch):
    n = 2**23 // scale
    return work_by_tickets, shrunk(528, scale), 256, (zeros(n), rand(n), zeros(1, dtype=np.int32), batch)

"""One kernel, launched with awkward blocks and grids, or with too few registers."""

import math

from numba import cuda, float32

from benchmarks.timed.case import family
from benchmarks.timed.data import (
    blocks,
    rand,
    shrunk,
    zeros,
)


@cuda.jit
def soften(out, a):
    i = cuda.grid(1)
    if i < a.size:
        out[i] = math.log1p(math.exp(a[i]))


@family(blocks_of_1=1, blocks_of_8=8)
def tiny_blocks(scale, threads):
    n = 2**20 // scale
    return soften, blocks(n, threads), threads, (zeros(n), rand(n))


@family(blocks_of_48=48, blocks_of_100=100, blocks_of_1000=1000)
def ragged_blocks(scale, threads):
    n = 2**24 // scale
    return soften, blocks(n, threads), threads, (zeros(n), rand(n))


@cuda.jit
def iterate_map(out, a):
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        x = a[i]
        for _ in range(100):
            x = float32(2.8) * x * (float32(1) - x)
        out[i] = x


@family(only_33_blocks=33, only_133_blocks=133, only_200_blocks=200, only_300_blocks=300)
def few_blocks(scale, count):
    """An H100 has 132 multiprocessors, and the busiest one sets the time."""
    n = 2**23 // scale
    return iterate_map, shrunk(count, scale), 1024, (zeros(n), rand(n))


def ring_of_springs(registers):
    @cuda.jit(max_registers=registers)
    def relax(out, a, steps):
        i = cuda.grid(1)
        ring = cuda.local.array(40, float32)
        for k in range(40):
            ring[k] = a[k, i]
        for _ in range(steps):
            for k in range(40):
                ring[k] += float32(0.1) * (ring[(k + 1) % 40] - ring[k])
        for k in range(40):
            out[k, i] = ring[k]

    return relax


@family(ring_in_128_registers=ring_of_springs(128), ring_in_40_registers=ring_of_springs(40))
def register_limit(scale, kernel):
    n = shrunk(2**19, scale, 128)
    return kernel, n // 128, 128, (zeros(40, n), rand(40, n), 60)

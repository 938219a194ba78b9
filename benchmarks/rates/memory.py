# mypy: allow-untyped-defs, allow-untyped-decorators
"""Kernels that do nothing but access memory. Unsigned 32-bit indices keep the arithmetic out of the way."""

from collections.abc import Callable
from typing import Any

from numba import cuda, float32, uint32, uint64
from numba.types import float16

from warpwise import ptx
from warpwise.ptx import unrolled

UNROLL = 8
SHARED_WORDS = 4096
BOX = BOX_ROWS, BOX_COLUMNS = 128, 64
BOX_SIZE = BOX_ROWS * BOX_COLUMNS


@cuda.jit(device=True)
def load(table, i):
    return table[i]


@cuda.jit(device=True)
def store(table, i):
    table[i] = i
    return float32(0)


@cuda.jit(device=True)
def add(table, i):
    cuda.atomic.add(table, i, i)
    return float32(0)


@cuda.jit(device=True)
def count(table, i):
    cuda.atomic.add(table, i, 1)
    return float32(0)


def scattered(access: Callable[..., Any], shared_type: Any = None) -> Any:
    """Each `group` of lanes goes to one of `places` at random, and its lanes spread out from there.

    The places are `pitch` elements apart, and the lanes `stride`. With a `shared_type`, the table is an
    array of that type in shared memory.
    """
    in_shared, element = shared_type is not None, shared_type or float32

    @cuda.jit
    def kernel(out, given, rounds, places, pitch, group, stride):
        table = given
        if in_shared:
            table = cuda.shared.array(SHARED_WORDS, element)
            for i in range(cuda.threadIdx.x, SHARED_WORDS, cuda.blockDim.x):
                table[i] = 1
            cuda.syncthreads()
        seed = uint32((cuda.grid(1) // group + 1) * 0x9E3779B1)
        state = uint32(uint32(seed ^ (seed >> 15)) * 0x85EBCA6B)
        offset, total, done = uint32(cuda.laneid % group * stride), float32(0), uint32(0)
        while done < rounds:
            for _ in unrolled(UNROLL):
                state = uint32(state * 1664525 + 1013904223)  # a linear congruential generator
                place = uint32((uint64(state) * uint32(places)) >> uint64(32))
                total += float32(access(table, uint32(place * uint32(pitch) + offset)))
            done = uint32(done + 1)
        if total < 0:  # never, but the compiler cannot know
            out[0] = table[offset]

    return kernel


@cuda.jit
def chase(out, links, steps):
    """Each load needs the result of the one before, so it takes a whole latency."""
    at, done = out[cuda.laneid], uint32(0)
    while done < steps:
        for _ in unrolled(UNROLL):
            at = links[at]
        done = uint32(done + 1)
    out[cuda.laneid] = at  # so that the next launch goes on from here


@cuda.jit
def chase_in_shared(out, links, steps):
    table = cuda.shared.array(SHARED_WORDS, uint32)
    for i in range(cuda.threadIdx.x, SHARED_WORDS, cuda.blockDim.x):
        table[i] = links[i]
    cuda.syncthreads()
    at, done = out[0], uint32(0)
    while done < steps:
        for _ in unrolled(UNROLL):
            at = table[at]
        done = uint32(done + 1)
    out[0] = at


@cuda.jit
def stream(out, a):
    """A warp has one load in flight at a time, so the grid's size says how many the card has."""
    i, total = uint32(cuda.grid(1)), float32(0)
    while i < uint32(a.size):
        total += a[i]
        i = uint32(i + cuda.gridsize(1) + (total < 0))
    if total < 0:
        out[0] = total


@cuda.jit
def boxes(matrix, across, down, rounds):
    """A block has the copy engine fetch one box after another."""
    tile, full = cuda.shared.array(BOX_SIZE, float16, alignment=1024), cuda.shared.array(1, uint64)
    if cuda.threadIdx.x == 0:
        ptx.mbarrier_init(full, 0, 1)
        ptx.fence_proxy_async()
        for turn in range(rounds):
            row, column = (cuda.blockIdx.x + turn // across) % down, turn % across
            ptx.mbarrier_arrive_expect_tx(full, 0, 2 * BOX_SIZE)
            ptx.tma_load(tile, 0, matrix, (BOX_ROWS * row, BOX_COLUMNS * column), full, 0)
            ptx.mbarrier_wait(full, 0, turn % 2)

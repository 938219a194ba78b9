# mypy: allow-untyped-defs, allow-untyped-decorators
"""Kernels that repeat one instruction. Inline PTX keeps the compiler from simplifying them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda, float32, uint32

from warpwise.ptx import unrolled
from warpwise.staging.forms import Operation
from warpwise.staging.instruction import ANY_CARD, Instruction, Result, Value

UNROLL = 64


def instruction(ptx: str, dtype: type) -> Any:
    """`ptx` makes `<new>` from `<x>` and `<y>`. The simulator never runs it."""

    def issue(x: Any, y: Any) -> Any:
        timed = Instruction("benchmark", ptx, ANY_CARD, lambda threads, x, y: None)
        return timed.issue(new=Result(dtype), x=Value(x, dtype), y=Value(y, dtype))[0]

    issue.__name__ = ptx  # A compiled kernel is remembered by the names of what it uses.
    return Operation(issue)


INTEGER = instruction("shf.l.wrap.b32 <new>, <x>, <y>, <y>;", np.uint32)
MULTIPLY = instruction("mad.lo.u32 <new>, <x>, <x>, <y>;", np.uint32)
SPECIAL = instruction("ex2.approx.ftz.f32 <new>, <x>;", np.float32)
SHUFFLE = instruction("shfl.sync.bfly.b32 <new>, <x>, <y>, 31, -1;", np.uint32)


@cuda.jit(device=True)
def float64(x, y):
    return cuda.fma(x, y, y)


@cuda.jit(device=True)
def barrier(x, y):
    cuda.syncthreads()
    return x


def repeated(step: Callable[..., Any], element: Any, chains: int) -> Any:
    """With one chain, each instruction waits for the last, which shows its latency. Eight show its rate."""

    @cuda.jit
    def kernel(out, rounds):
        values, y = cuda.local.array(chains, element), element(out[cuda.laneid])
        for chain in unrolled(chains):
            values[chain] = out[chain + cuda.laneid]
        done = uint32(0)
        while done < rounds:
            for k in unrolled(UNROLL):
                values[k % chains] = step(values[k % chains], y)
            done = uint32(done + 1)
        for chain in unrolled(1, chains):
            values[0] += values[chain]
        if values[0] == 12345:  # never, but the compiler cannot know
            out[0] = 0

    return kernel


@cuda.jit
def uniform(out, rounds):
    """All lanes hold the same numbers, so the compiler uses the scheduler's scalar unit."""
    x, y, z, w, done = uint32(rounds), uint32(rounds + 1), uint32(rounds + 2), uint32(rounds + 3), uint32(0)
    total = float32(0)
    while done < rounds:
        for _ in unrolled(UNROLL // 4):
            x, y, z, w = uint32(x + y), uint32(y ^ z), uint32(z + w), uint32(w ^ x)
        total += out[uint32(cuda.laneid) + (uint32(x ^ y ^ z ^ w) & 32)]  # it does so for addresses
        done = uint32(done + 1)
    if total == 12345:
        out[0] = 0


@cuda.jit
def nothing(out):
    if cuda.threadIdx.x > 1024:
        out[0] = cuda.shared.array(0, uint32)[0]


@Operation
def _cycle() -> Any:
    read = Instruction("clock", "mov.u64 <now>, %clock64;", ANY_CARD, lambda threads: None)
    return read.issue(now=Result(np.int64))[0]


@cuda.jit
def wait_for(cycles):
    end = _cycle() + cycles
    while _cycle() < end:
        pass

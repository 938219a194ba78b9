"""Pricing, sampling, encrypting and optimising."""

import math

import numpy as np
from numba import cuda, float32, float64, uint32

from benchmarks.timed.case import alone, family, separately
from benchmarks.timed.data import (
    blocks,
    ints,
    rand,
    shrunk,
    zeros,
)

LEAVES = 128


@cuda.jit
def tree_by_thread(out, spots, levels):
    worth = cuda.local.array(LEAVES, float32)
    i = cuda.grid(1)
    if i >= spots.size:
        return
    for k in range(levels + 1):
        worth[k] = max(spots[i] * math.exp(float32(0.02) * float32(2 * k - levels)) - float32(1), float32(0))
    for level in range(levels, 0, -1):
        for k in range(level):
            worth[k] = float32(0.498) * worth[k] + float32(0.501) * worth[k + 1]
    out[i] = worth[0]


@cuda.jit
def tree_by_block(out, spots, levels):
    worth = cuda.shared.array((2, LEAVES), float32)
    i, k = cuda.blockIdx.x, cuda.threadIdx.x
    growth = math.exp(float32(0.02) * float32(2 * k - levels))
    worth[levels % 2, k] = max(spots[i] * growth - float32(1), float32(0))
    for level in range(levels, 0, -1):
        cuda.syncthreads()
        now = level % 2
        if k < level:
            worth[1 - now, k] = float32(0.498) * worth[now, k] + float32(0.501) * worth[now, k + 1]
    if k == 0:
        out[i] = worth[0, 0]


@family(binomial_thread=(tree_by_thread, 128), binomial_block=(tree_by_block, 1))
def binomial(scale, kernel, per_block):
    n = 100_000 // scale
    return kernel, blocks(n, per_block), 128, (zeros(n), 0.5 + rand(n), LEAVES - 1)


@cuda.jit(device=True)
def noise(stream, counter):
    """A whole number from 1 to 2²⁴ that looks random."""
    x = (stream * 0x9E3779B1 + counter * 0x7FEB352D) & 0xFFFFFFFF
    x = ((x ^ (x >> 16)) * 0x21F0AAAD) & 0xFFFFFFFF
    x = ((x ^ (x >> 15)) * 0x735A2D97) & 0xFFFFFFFF
    return (x >> 8) + 1


def price_paths(real):
    @cuda.jit
    def average_price(out, days):
        path = cuda.grid(1)
        price, total = real(100), real(0)
        for day in range(days):
            u, v = real(noise(path, 2 * day)) * real(2**-24), real(noise(path, 2 * day + 1)) * real(2**-24)
            normal = math.sqrt(real(-2) * math.log(u)) * math.cos(real(2 * math.pi) * v)
            price *= math.exp(real(0.0001) + real(0.0126) * normal)
            total += price
        out[path] = total / days

    return average_price


@family(asian_float32=price_paths(float32), asian_float64=price_paths(float64))
def asian_option(scale, kernel):
    n = 2**20 // scale
    return kernel, n // 256, 256, (zeros(n), 252)


@cuda.jit
def sample_poisson(out, means):
    i = cuda.grid(1)
    if i < out.size:
        floor, product, count = math.exp(-means[i]), noise(i, 0) / 2**24, 0
        while product > floor:
            count += 1
            product *= noise(i, count) / 2**24
        out[i] = count


@alone
def poisson_samples(scale):
    n = 10**7 // scale
    return sample_poisson, blocks(n, 256), 256, (zeros(n, dtype=np.int32), 40 * rand(n) ** 3)


@cuda.jit
def tea(words, key):
    i = 2 * cuda.grid(1)
    if i < words.size:
        left, right, total = words[i], words[i + 1], uint32(0)
        for _ in range(32):
            total = uint32(total + 0x9E3779B9)
            left = uint32(left + (((right << 4) + key[0]) ^ (right + total) ^ ((right >> 5) + key[1])))
            right = uint32(right + (((left << 4) + key[2]) ^ (left + total) ^ ((left >> 5) + key[3])))
        words[i], words[i + 1] = left, right


@alone
def tea_cipher(scale):
    n = 2**24 // scale
    return tea, n // 512, 256, (ints(2**32, n, dtype=np.uint32), ints(2**32, 4, seed=1, dtype=np.uint32))


@cuda.jit
def adam(weights, gradients, mean, square, step):
    i = cuda.grid(1)
    if i < weights.size:
        mean[i] = 0.9 * mean[i] + 0.1 * gradients[i]
        square[i] = 0.999 * square[i] + 0.001 * gradients[i] ** 2
        weights[i] -= 1e-3 * mean[i] / (1 - 0.9**step) / (math.sqrt(square[i] / (1 - 0.999**step)) + 1e-8)


@separately(adam_large=40_000_000, adam_tiny=30_000)
def adam_steps(scale, length):
    n = shrunk(length, scale)
    return adam, blocks(n, 256), 256, (*rand(4, n), 10)

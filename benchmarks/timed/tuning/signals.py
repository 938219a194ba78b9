"""Transforms and resampling."""

import math

from numba import cuda, float32

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    blocks,
    rand,
    shrunk,
    side,
    zeros,
)


@cuda.jit
def average_afresh(out, a, width):
    i = cuda.grid(1)
    if i < out.size:
        total = 0.0
        for value in a[i : i + width]:
            total += value
        out[i] = total / width


@cuda.jit
def average_sliding(out, a, width):
    first = 128 * cuda.grid(1)
    if first >= out.size:
        return
    total = 0.0
    for k in range(width - 1):
        total += a[first + k]
    for i in range(first, min(first + 128, out.size)):
        total += a[i + width - 1]
        out[i] = total / width
        total -= a[i]


@family(moving_average_afresh=(average_afresh, 1), moving_average_sliding=(average_sliding, 128))
def moving_average(scale, kernel, each):
    n = 10**7 // scale
    return kernel, blocks(n, 192 * each), 192, (zeros(n), rand(n + 60), 60)


@cuda.jit(device=True)
def butterflies(real, imaginary):
    """A Fourier transform of 512 points, which leaves its outputs in bit-reversed order."""
    t, half = cuda.threadIdx.x, 256
    while half >= 1:
        i = t // half * 2 * half + t % half
        j = i + half
        angle = float32(-math.pi) * float32(t % half) / float32(half)
        c, s = math.cos(angle), math.sin(angle)
        x, y = real[i] - real[j], imaginary[i] - imaginary[j]
        real[i] += real[j]
        imaginary[i] += imaginary[j]
        real[j], imaginary[j] = x * c - y * s, x * s + y * c
        cuda.syncthreads()
        half //= 2


@cuda.jit
def fft_in_global(real, imaginary):
    butterflies(real[cuda.blockIdx.x], imaginary[cuda.blockIdx.x])


@cuda.jit
def fft_in_shared(real, imaginary):
    x, y = cuda.shared.array(512, float32), cuda.shared.array(512, float32)
    row, t = cuda.blockIdx.x, cuda.threadIdx.x
    for k in range(t, 512, 256):
        x[k], y[k] = real[row, k], imaginary[row, k]
    cuda.syncthreads()
    butterflies(x, y)
    for k in range(t, 512, 256):
        real[row, k], imaginary[row, k] = x[k], y[k]


@family(fft_global=fft_in_global, fft_shared=fft_in_shared)
def fft(scale, kernel):
    rows = shrunk(20000, scale)
    return kernel, rows, 256, (rand(rows, 512), rand(rows, 512, seed=1))


@cuda.jit(device=True)
def reversed_bits(i, bits):
    result = 0
    for bit in range(bits):
        result = (result << 1) | ((i >> bit) & 1)
    return result


@cuda.jit
def reorder_by_reading(out, a, bits):
    i = cuda.grid(1)
    out[i] = a[reversed_bits(i, bits)]


@cuda.jit
def reorder_by_writing(out, a, bits):
    i = cuda.grid(1)
    out[reversed_bits(i, bits)] = a[i]


@family(bit_reversal_reads=reorder_by_reading, bit_reversal_writes=reorder_by_writing)
def bit_reversal(scale, kernel):
    n = 2**24 // scale
    return kernel, n // 256, 256, (zeros(n), rand(n), n.bit_length() - 1)


@cuda.jit
def shrink_by_output(out, image):
    x, y = cuda.grid(2)
    if y < out.shape[0] and x < out.shape[1]:
        total = float32(0)
        for dy in range(4):
            for dx in range(4):
                total += image[4 * y + dy, 4 * x + dx]
        out[y, x] = total / 16


@cuda.jit
def shrink_by_input(out, image):
    x, y = cuda.grid(2)
    if y < image.shape[0] and x < image.shape[1]:
        cuda.atomic.add(out, (y // 4, x // 4), image[y, x] / 16)


@family(downsample_outputs=(shrink_by_output, 4), downsample_inputs=(shrink_by_input, 1))
def downsample(scale, kernel, step):
    n = side(7200, scale, 4)
    return (
        kernel,
        (blocks(n // step, 32), blocks(n // step, 16)),
        (32, 16),
        (zeros(n // 4, n // 4), rand(n, n)),
    )


@cuda.jit
def smooth_serially(out, a, weight):
    level = a[0]
    for i in range(a.size):
        level += weight * (a[i] - level)
        out[i] = level


@alone
def exponential_smoothing(scale):
    n = 100_000 // scale
    return smooth_serially, 1, 1, (zeros(n), rand(n), 0.1)

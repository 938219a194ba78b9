"""Layers of a neural network."""

import math

from numba import cuda, float32

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    ALL_LANES,
    blocks,
    rand,
    shrunk,
    side,
    skewed,
    zeros,
)


@cuda.jit
def normalise_by_thread(out, a, gain):
    row, width = cuda.grid(1), a.shape[1]
    if row < a.shape[0]:
        mean = variance = 0.0
        for j in range(width):
            mean += a[row, j]
        mean /= width
        for j in range(width):
            variance += (a[row, j] - mean) ** 2
        for j in range(width):
            out[row, j] = gain[j] * (a[row, j] - mean) / math.sqrt(variance / width + 1e-5)


@cuda.jit(device=True)
def block_sum(value, room):
    for mask in (1, 2, 4, 8, 16):
        value += cuda.shfl_xor_sync(ALL_LANES, value, mask)
    if cuda.laneid == 0:
        room[cuda.threadIdx.x // 32] = value
    cuda.syncthreads()
    total = float32(0)
    for warp in range(8):
        total += room[warp]
    cuda.syncthreads()
    return total


@cuda.jit
def normalise_by_block(out, a, gain):
    room = cuda.shared.array(8, float32)
    row, t, width = cuda.blockIdx.x, cuda.threadIdx.x, a.shape[1]
    total = squares = float32(0)
    for j in range(t, width, 256):
        total += a[row, j]
        squares += a[row, j] * a[row, j]
    mean = block_sum(total, room) / float32(width)
    deviation = math.sqrt(block_sum(squares, room) / float32(width) - mean * mean + float32(1e-5))
    for j in range(t, width, 256):
        out[row, j] = gain[j] * (a[row, j] - mean) / deviation


@family(layer_norm_thread=(normalise_by_thread, 256), layer_norm_block=(normalise_by_block, 1))
def layer_norm(scale, kernel, rows_per_block):
    rows = shrunk(40960, scale)
    return kernel, blocks(rows, rows_per_block), 256, (zeros(rows, 768), rand(rows, 768), rand(768, seed=1))


@cuda.jit
def embed_by_thread(out, table, tokens):
    i = cuda.grid(1)
    if i < tokens.size:
        for j in range(table.shape[1]):
            out[i, j] = table[tokens[i], j]


@cuda.jit
def embed_by_block(out, table, tokens):
    i, j = cuda.blockIdx.x, cuda.threadIdx.x
    out[i, j] = table[tokens[i], j]


@family(embedding_thread=(embed_by_thread, 128), embedding_block=(embed_by_block, 1))
def embedding(scale, kernel, tokens_per_block):
    n, words = 2**18 // scale, 200_000 // scale
    return kernel, blocks(n, tokens_per_block), 128, (zeros(n, 128), rand(words, 128), skewed(words, n))


@cuda.jit
def convolution(out, a, weights):
    x, y, channel = cuda.grid(3)
    total = float32(0)
    for c in range(a.shape[0]):
        for dy in range(3):
            for dx in range(3):
                total += a[c, y + dy, x + dx] * weights[channel, c, dy, dx]
    out[channel, y, x] = max(total, 0)


@alone
def convolution_layer(scale):
    n, channels = side(256, scale, 16), 32
    arguments = zeros(channels, n, n), rand(48, n + 2, n + 2), rand(channels, 48, 3, 3, seed=1) - 0.5
    return convolution, (n // 16, n // 8, channels // 2), (16, 8, 2), arguments


@cuda.jit
def gelu_as_printed(out, a):
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        out[i] = 0.5 * a[i] * (1 + math.tanh(math.sqrt(2 / math.pi) * (a[i] + 0.044715 * a[i] ** 3)))


@cuda.jit
def gelu_in_float32(out, a):
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        x = a[i]
        inner = float32(0.7978846) * (x + float32(0.044715) * x * x * x)
        out[i] = float32(0.5) * x * (float32(1) + math.tanh(inner))


@family(gelu_float64=gelu_as_printed, gelu_float32=gelu_in_float32)
def gelu(scale, kernel):
    n = 2**25 // scale
    return kernel, blocks(n, 8192), 1024, (zeros(n), 6 * rand(n) - 3)


@cuda.jit
def product_per_thread(out, a, b):
    m = cuda.grid(1)
    if m < out.shape[0]:
        for i in range(8):
            for j in range(8):
                total = float32(0)
                for k in range(8):
                    total += a[m, i, k] * b[m, k, j]
                out[m, i, j] = total


@cuda.jit
def product_per_block(out, a, b):
    m, i, j = cuda.blockIdx.x, cuda.threadIdx.x // 8, cuda.threadIdx.x % 8
    total = float32(0)
    for k in range(8):
        total += a[m, i, k] * b[m, k, j]
    out[m, i, j] = total


@family(batched_thread=(product_per_thread, 64), batched_block=(product_per_block, 1))
def batched_products(scale, kernel, per_block):
    n = 2**18 // scale
    return kernel, blocks(n, per_block), 64, (zeros(n, 8, 8), rand(n, 8, 8), rand(n, 8, 8, seed=1))


@cuda.jit
def permute_reading_in_order(out, a):
    i = cuda.grid(1)
    if i < a.size:
        _, channels, pixels = a.shape
        image, channel, pixel = i // (channels * pixels), i // pixels % channels, i % pixels
        out[image, pixel, channel] = a[image, channel, pixel]


@cuda.jit
def permute_writing_in_order(out, a):
    i = cuda.grid(1)
    if i < a.size:
        _, channels, pixels = a.shape
        image, pixel, channel = i // (channels * pixels), i // channels % pixels, i % channels
        out[image, pixel, channel] = a[image, channel, pixel]


@family(channels_last_reads=permute_reading_in_order, channels_last_writes=permute_writing_in_order)
def channels_last(scale, kernel):
    images, pixels = side(128, scale, 1), side(3136, scale, 1)
    a = rand(images, 48, pixels)
    return kernel, blocks(a.size, 256), 256, (zeros(images, pixels, 48), a)

"""Pieces of training and serving a model."""

import math

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import family
from benchmarks.timed.data import (
    ALL_LANES,
    blocks,
    ints,
    rand,
    shrunk,
    shuffled,
    side,
    skewed,
    zeros,
)


@cuda.jit
def moments_by_row_atomics(moments, x):
    row, channel, image = cuda.threadIdx.x, cuda.blockIdx.x, cuda.blockIdx.y
    if row < x.shape[2]:
        total, squares = float32(0), float32(0)
        for value in x[image, channel, row]:
            total += value
            squares += value * value
        cuda.atomic.add(moments, (0, channel), total)
        cuda.atomic.add(moments, (1, channel), squares)


@cuda.jit
def moments_by_tree(moments, x):
    partial = cuda.shared.array((256, 2), float32)
    t, channel = cuda.threadIdx.x, cuda.blockIdx.x
    total, squares = float32(0), float32(0)
    for image in range(cuda.blockIdx.y, x.shape[0], cuda.gridDim.y):
        for k in range(t, x.shape[2], 256):
            value = x[image, channel, k]
            total += value
            squares += value * value
    partial[t, 0], partial[t, 1] = total, squares
    half = 128
    while half > 0:
        cuda.syncthreads()
        if t < half:
            partial[t, 0] += partial[t + half, 0]
            partial[t, 1] += partial[t + half, 1]
        half //= 2
    if t == 0:
        cuda.atomic.add(moments, (0, channel), partial[0, 0])
        cuda.atomic.add(moments, (1, channel), partial[0, 1])


@family(
    batch_moments_rows=(moments_by_row_atomics, 128),
    batch_moments_channels=(moments_by_tree, 1),
    batch_moments_shares=(moments_by_tree, 32),
)
def batch_moments(scale, kernel, shares):
    """The sums that batch normalisation needs for each channel."""
    images, channels = side(128, scale, 2), side(64, scale, 2)
    x, grid = rand(images, channels, 56, 56), (channels, min(shares, images))
    if kernel is moments_by_row_atomics:
        return kernel, grid, 64, (zeros(2, channels), x)
    return kernel, grid, 256, (zeros(2, channels), x.reshape(images, channels, -1))


@cuda.jit
def gradient_by_token(table, tokens, upstream):
    i = cuda.grid(1)
    if i < tokens.size:
        for d in range(table.shape[1]):
            cuda.atomic.add(table, (tokens[i], d), upstream[i, d])


@cuda.jit
def gradient_by_feature(table, tokens, upstream):
    i, d = cuda.blockIdx.x, cuda.threadIdx.x
    cuda.atomic.add(table, (tokens[i], d), upstream[i, d])


@family(token_gradient_tokens=gradient_by_token, token_gradient_features=gradient_by_feature)
def token_gradient(scale, kernel):
    n, words = 131_072 // scale, 50_000 // scale
    arguments = zeros(words, 192), skewed(words, n), rand(n, 192, seed=1)
    if kernel is gradient_by_token:
        return kernel, blocks(n, 128), 128, arguments
    return kernel, n, 192, arguments


@cuda.jit
def rotate_each_pair(x):
    pair, head, position = cuda.threadIdx.x, cuda.blockIdx.y, cuda.blockIdx.x
    angle = position / 10000.0 ** (2 * pair / x.shape[2])
    a, b = x[position, head, 2 * pair], x[position, head, 2 * pair + 1]
    x[position, head, 2 * pair] = a * math.cos(angle) - b * math.sin(angle)
    x[position, head, 2 * pair + 1] = a * math.sin(angle) + b * math.cos(angle)


@cuda.jit
def rotate_all_heads(x):
    pair, position = cuda.threadIdx.x, cuda.blockIdx.x
    angle = position / 10000.0 ** (2 * pair / x.shape[2])
    cosine, sine = float32(math.cos(angle)), float32(math.sin(angle))
    for head in range(x.shape[1]):
        a, b = x[position, head, 2 * pair], x[position, head, 2 * pair + 1]
        x[position, head, 2 * pair] = a * cosine - b * sine
        x[position, head, 2 * pair + 1] = a * sine + b * cosine


@family(rotary_each_pair=rotate_each_pair, rotary_all_heads=rotate_all_heads)
def rotary_positions(scale, kernel):
    positions = shrunk(8192, scale)
    grid = (positions, 32) if kernel is rotate_each_pair else positions
    return kernel, grid, 64, (rand(positions, 32, 128),)


@cuda.jit(device=True)
def overlapping(a, b):
    width = min(a[2], b[2]) - max(a[0], b[0])
    height = min(a[3], b[3]) - max(a[1], b[1])
    if width <= 0 or height <= 0:
        return False
    both = width * height
    return both / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - both) > 0.5


@cuda.jit
def suppress_by_thread(dropped, boxes):
    i = cuda.grid(1)
    if i < dropped.size:
        for better in range(i):
            if overlapping(boxes[i], boxes[better]):
                dropped[i] = 1
                break


@cuda.jit
def suppress_by_warp(dropped, boxes):
    i = cuda.grid(1) // 32
    if i >= dropped.size:
        return
    for first in range(0, i, 32):
        better = first + cuda.laneid
        hit = better < i and overlapping(boxes[i], boxes[better])
        if cuda.any_sync(ALL_LANES, hit):
            if cuda.laneid == 0:
                dropped[i] = 1
            return


@family(suppress_thread=(suppress_by_thread, 128), suppress_warp=(suppress_by_warp, 4))
def suppress_boxes(scale, kernel, boxes_per_block):
    """Drops each detection that mostly covers a better one. The best come first."""
    n = side(20_000, scale, 1)
    corners = side(1500, scale, 100) * rand(n, 2)
    boxes = np.hstack([corners, corners + 20 + 60 * rand(n, 2, seed=1)])
    return kernel, blocks(n, boxes_per_block), 128, (zeros(n, dtype=np.uint8), boxes)


@cuda.jit
def rate_by_thread(out, users, films, tastes, traits):
    i = cuda.grid(1)
    if i < out.size:
        total = float32(0)
        for k in range(tastes.shape[1]):
            total += tastes[users[i], k] * traits[films[i], k]
        out[i] = total


@cuda.jit
def rate_by_team(out, users, films, tastes, traits):
    team, member = cuda.blockDim.x, cuda.threadIdx.x
    i = cuda.blockIdx.x * cuda.blockDim.y + cuda.threadIdx.y
    user, film = users[i], films[i]
    total = float32(0)
    for k in range(member, tastes.shape[1], team):
        total += tastes[user, k] * traits[film, k]
    distance = team // 2
    while distance:
        total += cuda.shfl_xor_sync(ALL_LANES, total, distance)
        distance >>= 1
    if member == 0:
        out[i] = total


@family(ratings_thread=1, ratings_8_lanes=8, ratings_32_lanes=32)
def predicted_ratings(scale, team):
    n, users, films = shrunk(3_000_000, scale, 256), 480_000 // scale, shrunk(18_000, scale)
    pairs = ints(users, n), shuffled(films)[skewed(films, n, seed=1)]
    arguments = zeros(n), *pairs, rand(users, 64, seed=2), rand(films, 64, seed=3)
    if team == 1:
        return rate_by_thread, n // 256, 256, arguments
    return rate_by_team, n * team // 256, (team, 256 // team), arguments


@cuda.jit
def bias_by_rows(out, x, bias):
    row = cuda.grid(1)
    if row < x.shape[0]:
        for column in range(x.shape[1]):
            value = x[row, column] + bias[column]
            out[row, column] = value if value > 0 else 0.01 * value


@cuda.jit
def bias_by_elements(out, x, bias):
    column, row = cuda.grid(2)
    if row < x.shape[0] and column < x.shape[1]:
        value = x[row, column] + bias[column]
        out[row, column] = max(value, float32(0.01) * value)


@family(leaky_relu_rows=bias_by_rows, leaky_relu_elements=bias_by_elements)
def leaky_relu(scale, kernel):
    rows, columns = side(8192, scale, 1), side(1000, scale, 1)
    arguments = zeros(rows, columns), rand(rows, columns), -rand(columns, seed=1)
    if kernel is bias_by_rows:
        return kernel, blocks(rows, 64), 64, arguments
    return kernel, (blocks(columns, 128), blocks(rows, 2)), (128, 2), arguments

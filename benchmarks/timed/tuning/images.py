"""Filters and resampling of images."""

import math

import numpy as np
from numba import cuda, float32, uint8

from benchmarks.timed.case import family
from benchmarks.timed.data import (
    ints,
    rand,
    side,
    zeros,
)


@cuda.jit
def convolve_checked(out, image, mask):
    x, y = cuda.grid(2)
    radius = mask.shape[0] // 2
    total = float32(0)
    for dy in range(-radius, radius + 1):
        for dx in range(-radius, radius + 1):
            if 0 <= y + dy < image.shape[0] and 0 <= x + dx < image.shape[1]:
                total += image[y + dy, x + dx] * mask[dy + radius, dx + radius]
    out[y, x] = total


@cuda.jit
def convolve_tiled(out, image, mask):
    tile, weights = cuda.shared.array((22, 22), float32), cuda.shared.array((7, 7), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    left, top = 16 * cuda.blockIdx.x - 3, 16 * cuda.blockIdx.y - 3
    for k in range(16 * ty + tx, 22 * 22, 256):
        y, x = top + k // 22, left + k % 22
        inside = 0 <= y < image.shape[0] and 0 <= x < image.shape[1]
        tile[k // 22, k % 22] = image[y, x] if inside else float32(0)
    if tx < 7 and ty < 7:
        weights[ty, tx] = mask[ty, tx]
    cuda.syncthreads()
    total = float32(0)
    for dy in range(7):
        for dx in range(7):
            total += tile[ty + dy, tx + dx] * weights[dy, dx]
    out[top + 3 + ty, left + 3 + tx] = total


@family(convolve_7x7_plain=convolve_checked, convolve_7x7_tiled=convolve_tiled)
def convolve_7x7(scale, kernel):
    n = side(4096, scale, 16)
    return kernel, (n // 16, n // 16), (16, 16), (zeros(n, n), rand(n, n), rand(7, 7, seed=1))


@cuda.jit
def median_by_sorting(out, image):
    window = cuda.local.array(9, uint8)
    x, y = cuda.grid(2)
    for k in range(9):
        value, j = image[y + k // 3, x + k % 3], k
        while j > 0 and window[j - 1] > value:
            window[j] = window[j - 1]
            j -= 1
        window[j] = value
    out[y, x] = window[4]


@cuda.jit(device=True)
def ordered(a, b, c):
    return min(a, b, c), max(min(a, b), min(max(a, b), c)), max(a, b, c)


@cuda.jit
def median_by_network(out, image):
    x, y = cuda.grid(2)
    a = ordered(image[y, x], image[y, x + 1], image[y, x + 2])
    b = ordered(image[y + 1, x], image[y + 1, x + 1], image[y + 1, x + 2])
    c = ordered(image[y + 2, x], image[y + 2, x + 1], image[y + 2, x + 2])
    out[y, x] = ordered(max(a[0], b[0], c[0]), ordered(a[1], b[1], c[1])[1], min(a[2], b[2], c[2]))[1]


@family(median_sorting=median_by_sorting, median_network=median_by_network)
def median(scale, kernel):
    n = side(4096, scale)
    return (
        kernel,
        (n // 32, n // 4),
        (32, 4),
        (zeros(n, n, dtype=np.uint8), ints(256, n + 2, n + 2, dtype=np.uint8)),
    )


@cuda.jit
def rotate(out, image, angle):
    column, row = cuda.grid(2)
    middle = image.shape[0] / 2
    x = middle + (column - middle) * math.cos(angle) - (row - middle) * math.sin(angle)
    y = middle + (column - middle) * math.sin(angle) + (row - middle) * math.cos(angle)
    if x < 0 or y < 0 or x >= image.shape[1] - 1 or y >= image.shape[0] - 1:
        out[row, column] = 0
        return
    i, j = int(y), int(x)
    upper = image[i, j] + (x - j) * (image[i, j + 1] - image[i, j])
    lower = image[i + 1, j] + (x - j) * (image[i + 1, j + 1] - image[i + 1, j])
    out[row, column] = upper + (y - i) * (lower - upper)


@family(rotate_in_squares=(16, 16), rotate_in_lines=(256, 1))
def rotation(scale, width, height):
    n = side(4096, scale, 256)
    return rotate, (n // width, n // height), (width, height), (zeros(n, n), rand(n, n), 1.0)

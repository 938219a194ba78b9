"""Photographs, one byte to a sample: filtering, blending, grading and comparing."""

import math

import numpy as np
from numba import cuda, float32, int32, int64, uint8

from benchmarks.timed.case import family
from benchmarks.timed.data import (
    blocks,
    ints,
    photo,
    side,
    zeros,
)


@cuda.jit(device=True)
def edge_strength(p, y, x):
    left = int32(p[y - 1, x - 1]) + 2 * int32(p[y, x - 1]) + int32(p[y + 1, x - 1])
    right = int32(p[y - 1, x + 1]) + 2 * int32(p[y, x + 1]) + int32(p[y + 1, x + 1])
    above = int32(p[y - 1, x - 1]) + 2 * int32(p[y - 1, x]) + int32(p[y - 1, x + 1])
    below = int32(p[y + 1, x - 1]) + 2 * int32(p[y + 1, x]) + int32(p[y + 1, x + 1])
    return min(abs(right - left) + abs(below - above), 255)


@cuda.jit
def edges_x_as_row(out, image):
    row, column = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = edge_strength(image, row + 1, column + 1)


@cuda.jit
def edges_x_as_column(out, image):
    column, row = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = edge_strength(image, row + 1, column + 1)


@cuda.jit
def edges_from_tile(out, image):
    tile = cuda.shared.array((18, 18), uint8)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    top, left = cuda.blockIdx.y * 16, cuda.blockIdx.x * 16
    for k in range(ty * 16 + tx, 18 * 18, 256):
        tile[k // 18, k % 18] = image[top + k // 18, left + k % 18]
    cuda.syncthreads()
    out[top + ty, left + tx] = edge_strength(tile, ty + 1, tx + 1)


@family(edges_x_as_row=edges_x_as_row, edges_x_as_column=edges_x_as_column, edges_from_tile=edges_from_tile)
def sobel_edges(scale, kernel):
    n = side(4800, scale)
    return kernel, (n // 16, n // 16), (16, 16), (zeros(n, n, dtype=np.uint8), photo(n + 2, n + 2))


@cuda.jit
def bilateral_by_formula(out, image, sigma_space, sigma_shade):
    x, y = cuda.grid(2)
    height, width = image.shape
    if x >= width or y >= height:
        return
    total, weights = 0.0, 0.0
    for v in range(max(y - 4, 0), min(y + 5, height)):
        for u in range(max(x - 4, 0), min(x + 5, width)):
            change = float(image[v, u]) - float(image[y, x])
            weight = math.exp(-((v - y) ** 2 + (u - x) ** 2) / (2 * sigma_space**2))
            weight *= math.exp(-change * change / (2 * sigma_shade**2))
            total += weight * image[v, u]
            weights += weight
    out[y, x] = total / weights


@cuda.jit
def bilateral_by_tables(out, image, by_space, by_shade):
    x, y = cuda.grid(2)
    height, width = image.shape
    if x >= width or y >= height:
        return
    centre = int32(image[y, x])
    total, weights = float32(0), float32(0)
    for v in range(max(y - 4, 0), min(y + 5, height)):
        for u in range(max(x - 4, 0), min(x + 5, width)):
            shade = int32(image[v, u])
            weight = by_space[v - y + 4, u - x + 4] * by_shade[abs(shade - centre)]
            total += weight * float32(shade)
            weights += weight
    out[y, x] = total / weights


@family(bilateral_formula=bilateral_by_formula, bilateral_tables=bilateral_by_tables)
def bilateral_filter(scale, kernel):
    height, width = side(1080, scale, 1), side(1920, scale, 1)
    weights = 3.0, 20.0
    if kernel is bilateral_by_tables:
        near = np.exp(-(np.arange(-4, 5, dtype=np.float32) ** 2) / 18)
        weights = np.outer(near, near), np.exp(-(np.arange(256, dtype=np.float32) ** 2) / 800)
    grid = blocks(width, 32), blocks(height, 8)
    return kernel, grid, (32, 8), (zeros(height, width), photo(height, width), *weights)


@cuda.jit
def overlay_pixels(out, front, back):
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    if i < out.shape[0]:
        alpha = int32(front[i, 3])
        for c in range(4):
            out[i, c] = (int32(front[i, c]) * alpha + int32(back[i, c]) * (255 - alpha)) // 255


@cuda.jit
def overlay_words(out, front, back):
    i = cuda.grid(1)
    if i < out.size:
        a, b = int64(front[i]), int64(back[i])
        alpha, packed = a >> 24, 0
        for shift in (0, 8, 16, 24):
            packed |= (((a >> shift & 255) * alpha + (b >> shift & 255) * (255 - alpha)) // 255) << shift
        out[i] = packed


@family(overlay_bytes=overlay_pixels, overlay_packed=overlay_words)
def alpha_overlay(scale, kernel):
    n = 7680 * 4320 // scale
    front, back = ints(2**32, 2, n, dtype=np.uint32)
    images = zeros(n, dtype=np.uint32), front, back
    if kernel is overlay_pixels:
        images = tuple(image.view(np.uint8).reshape(n, 4) for image in images)
    return kernel, blocks(n, 512), 512, images


@cuda.jit
def shade_pairs_in_global(counts, image):
    x, y = cuda.grid(2)
    step_x, step_y = cuda.gridsize(2)
    for row in range(y, image.shape[0], step_y):
        for column in range(x, image.shape[1] - 1, step_x):
            cuda.atomic.add(counts, (image[row, column] >> 3, image[row, column + 1] >> 3), 1)


@cuda.jit
def shade_pairs_in_shared(counts, image):
    ours = cuda.shared.array((32, 32), int32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    ours[ty, tx] = 0
    cuda.syncthreads()
    x, y = cuda.grid(2)
    step_x, step_y = cuda.gridsize(2)
    for row in range(y, image.shape[0], step_y):
        for column in range(x, image.shape[1] - 1, step_x):
            cuda.atomic.add(ours, (image[row, column] >> 3, image[row, column + 1] >> 3), 1)
    cuda.syncthreads()
    if ours[ty, tx] > 0:
        cuda.atomic.add(counts, (ty, tx), ours[ty, tx])


@family(cooccurrence_global=shade_pairs_in_global, cooccurrence_shared=shade_pairs_in_shared)
def cooccurrence(scale, kernel):
    """How often each shade lies next to each other shade, which is a measure of texture."""
    grid = side(24, scale, 1), side(24, scale, 1)
    return (
        kernel,
        grid,
        (32, 32),
        (zeros(32, 32, dtype=np.int32), photo(side(4000, scale), side(6000, scale))),
    )


@cuda.jit
def disparity(out, left, right, give_up_early):
    x, y = cuda.grid(2)
    if y >= out.shape[0] or x >= out.shape[1]:
        return
    best, best_shift = 1 << 30, 0
    for shift in range(48):
        cost = 0
        for v in range(y, y + 5):
            for u in range(x, x + 5):
                cost += abs(int32(left[v, u]) - int32(right[v, u + shift]))
            if give_up_early and cost >= best:
                break
        if cost < best:
            best, best_shift = cost, shift
    out[y, x] = best_shift


@family(stereo_every_row=False, stereo_giving_up=True)
def stereo_matching(scale, give_up_early):
    height, width = side(720, scale, 1), side(1280, scale, 1)
    right = photo(height + 4, width + 52)
    shifts = 5 + np.arange(width + 4) // 40 % 4 * 10
    left = right.take(np.arange(width + 4) + shifts, 1) + ints(
        4, height + 4, width + 4, seed=1, dtype=np.uint8
    )
    arguments = zeros(height, width, dtype=np.uint8), left, right, give_up_early
    return disparity, (blocks(width, 32), blocks(height, 4)), (32, 4), arguments

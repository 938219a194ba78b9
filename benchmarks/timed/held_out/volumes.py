"""Scans and fields in three dimensions: reconstructing, viewing, shrinking and moving them."""

import math

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    blocks,
    rand,
    shrunk,
    side,
    zeros,
)


@cuda.jit(device=True)
def read_between(sinogram, view, position):
    cell = int(position)
    if position < 0 or cell >= sinogram.shape[1] - 1:
        return float32(0)
    part = position - float32(cell)
    return sinogram[view, cell] + part * (sinogram[view, cell + 1] - sinogram[view, cell])


@cuda.jit
def backproject_with_angles(image, sinogram, angles):
    column, row = cuda.grid(2)
    middle = float32(image.shape[0] // 2)
    x, y = float32(column) - middle, float32(row) - middle
    for view in range(angles.size):
        position = x * math.cos(angles[view]) + y * math.sin(angles[view]) + middle
        image[row, column] += read_between(sinogram, view, position)


@cuda.jit
def backproject_with_directions(image, sinogram, cosines, sines):
    column, row = cuda.grid(2)
    middle = float32(image.shape[0] // 2)
    x, y = float32(column) - middle, float32(row) - middle
    total = float32(0)
    for view in range(sines.size):
        total += read_between(sinogram, view, x * cosines[view] + y * sines[view] + middle)
    image[row, column] = total


@family(backproject_angles=backproject_with_angles, backproject_directions=backproject_with_directions)
def backprojection(scale, kernel):
    n, views = side(1024, scale), side(720, scale, 1)
    angles = np.linspace(0.01, 3.13, views, dtype=np.float32)
    tables = (angles,) if kernel is backproject_with_angles else (np.cos(angles), np.sin(angles))
    return kernel, (n // 16, n // 16), (16, 16), (zeros(n, n), rand(views, n), *tables)


@cuda.jit
def march_rays(picture, volume, opacity):
    px, py = cuda.grid(2)
    if py >= picture.shape[0] or px >= picture.shape[1]:
        return
    n = volume.shape[0]
    x, y, z = float32(px * n / picture.shape[1]), float32(py * n / picture.shape[0]), float32(0)
    light, clear = float32(0), float32(1)
    while x < n and y < n and z < n and clear > float32(0.02):
        density = volume[int(z), int(y), int(x)]
        if density > 100:
            light += clear * opacity[density] * float32(density)
            clear *= float32(1) - opacity[density]
        x += float32(0.15)
        y += float32(0.1)
        z += float32(0.5)
    picture[py, px] = light


@family(volume_rays_lines=(256, 1), volume_rays_patches=(8, 8))
def volume_rendering(scale, block_x, block_y):
    n, pixels = side(384, scale, 16), side(1024, scale, 16)
    wave = np.sin(np.linspace(0, 11, n, dtype=np.float32))
    volume = (90 + 120 * np.abs(wave[:, None, None]) * (0.7 * wave[:, None] * wave)).astype(np.uint8)
    opacity = np.linspace(0, 1, 256, dtype=np.float32) ** 5
    grid = blocks(pixels, block_x), blocks(pixels, block_y)
    return march_rays, grid, (block_x, block_y), (zeros(pixels, pixels), volume, opacity)


@cuda.jit(device=True)
def largest_of_8(volume, i, j, k):
    largest = volume[2 * i, 2 * j, 2 * k]
    for a in range(2):
        for b in range(2):
            for c in range(2):
                largest = max(largest, volume[2 * i + a, 2 * j + b, 2 * k + c])
    return largest


@cuda.jit
def pool_x_first(out, volume):
    i, j, k = cuda.grid(3)
    if i < out.shape[0] and j < out.shape[1] and k < out.shape[2]:
        out[i, j, k] = largest_of_8(volume, i, j, k)


@cuda.jit
def pool_flattened(out, volume):
    index = cuda.grid(1)
    _, rows, columns = out.shape
    if index < out.size:
        i, j, k = index // (rows * columns), index // columns % rows, index % columns
        out[i, j, k] = largest_of_8(volume, i, j, k)


@family(max_pool_x_first=pool_x_first, max_pool_flattened=pool_flattened)
def max_pool_3d(scale, kernel):
    depth, n = shrunk(160, scale, 2), side(256, scale, 16)
    arguments = zeros(depth, n, n), rand(2 * depth, 2 * n, 2 * n)
    if kernel is pool_x_first:
        return kernel, (blocks(depth, 8), n // 8, n // 8), (8, 8, 8), arguments
    return kernel, blocks(depth * n * n, 256), 256, arguments


@cuda.jit
def advect(out, smoke, u, v, dt):
    x, y, z = cuda.grid(3)
    depth, height, width = smoke.shape
    if x >= width or y >= height or z >= depth:
        return
    from_x = min(max(x - dt * u[z, y, x], 0.0), width - 1.001)
    from_y = min(max(y - dt * v[z, y, x], 0.0), height - 1.001)
    i, j = int(from_x), int(from_y)
    s, t = from_x - i, from_y - j
    near = (1 - s) * smoke[z, j, i] + s * smoke[z, j, i + 1]
    far = (1 - s) * smoke[z, j + 1, i] + s * smoke[z, j + 1, i + 1]
    out[z, y, x] = (1 - t) * near + t * far


@alone
def smoke_advection(scale):
    """Each cell takes its smoke from where the wind came from."""
    depth, n = shrunk(40, scale, 2), side(600, scale, 20)
    wave = np.sin(np.arange(n) / 30)
    u = wave[:, None] + 0.3 * rand(depth, n, n, seed=1, dtype=np.float64)
    v = 0.3 * rand(depth, n, n, seed=2, dtype=np.float64) - wave
    arguments = np.zeros_like(u), rand(depth, n, n, dtype=np.float64), u, v, 6.0
    return advect, (blocks(n, 32), blocks(n, 4), depth // 2), (32, 4, 2), arguments

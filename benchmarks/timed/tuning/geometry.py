"""Rays, polygons, lines and points."""

import math

import numpy as np
from numba import cuda, float32, int32

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    blocks,
    rand,
    shuffled,
    side,
    zeros,
)


@cuda.jit
def trace(out, spheres):
    column, row = cuda.grid(2)
    x, y = float32(column / out.shape[1] - 0.5), float32(row / out.shape[0] - 0.5)
    z = float32(1) / math.sqrt(x * x + y * y + float32(1))
    x, y = x * z, y * z
    closest, shade = float32(1e9), float32(0)
    for s in range(spheres.shape[0]):
        cx, cy, cz, radius = spheres[s, 0], spheres[s, 1], spheres[s, 2], spheres[s, 3]
        along = x * cx + y * cy + z * cz
        inside = radius * radius + along * along - (cx * cx + cy * cy + cz * cz)
        if inside <= 0:
            continue
        depth = along - math.sqrt(inside)
        if depth < closest:
            closest, shade = depth, (math.sqrt(inside) / radius) ** float32(2.2)
    out[row, column] = shade


@alone
def ray_spheres(scale):
    n = side(2048, scale, 8)
    spheres = rand(150, 4) * np.float32([10, 10, 5, 0.5]) + np.float32([-5, -5, 8, 0.1])
    return trace, (n // 8, n // 8), (8, 8), (zeros(n, n), spheres)


@cuda.jit(device=True)
def encloses(polygon, x, y):
    inside, j = False, polygon.shape[0] - 1
    for k in range(polygon.shape[0]):
        x1, y1, x2, y2 = polygon[k, 0], polygon[k, 1], polygon[j, 0], polygon[j, 1]
        if (y1 > y) != (y2 > y) and x < x1 + (x2 - x1) * (y - y1) / (y2 - y1):
            inside = not inside
        j = k
    return inside


@cuda.jit
def classify_all(out, points, polygon):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = encloses(polygon, points[i, 0], points[i, 1])


@cuda.jit
def classify_near(out, points, polygon):
    i = cuda.grid(1)
    if i < out.size:
        x, y = points[i, 0], points[i, 1]
        out[i] = abs(x) <= 1 and abs(y) <= 1 and encloses(polygon, x, y)


@family(polygon_plain=classify_all, polygon_box_first=classify_near)
def polygon(scale, kernel):
    n, angles = 3_000_000 // scale, np.linspace(0, 2 * np.pi, 120, endpoint=False)
    star = (0.5 + rand(120, 1) / 2) * np.stack([np.cos(angles), np.sin(angles)], 1).astype(np.float32)
    return kernel, blocks(n, 256), 256, (zeros(n, dtype=np.uint8), 12 * rand(n, 2, seed=1) - 6, star)


@cuda.jit
def vote_by_pixel(votes, edges, cosines, sines):
    x, y = cuda.grid(2)
    if edges[y, x]:
        for angle in range(cosines.size):
            distance = int(x * cosines[angle] + y * sines[angle]) + edges.shape[1]
            cuda.atomic.add(votes, (angle, distance), 1)


@cuda.jit
def vote_by_angle(votes, edges, cosines, sines):
    y, angle = cuda.blockIdx.x, cuda.threadIdx.x
    for x in range(edges.shape[1]):
        if edges[y, x]:
            distance = int(x * cosines[angle] + y * sines[angle]) + edges.shape[1]
            cuda.atomic.add(votes, (angle, distance), 1)


@family(hough_pixels=vote_by_pixel, hough_angles=vote_by_angle)
def hough(scale, kernel):
    n, angles = side(2048, scale, 16), np.radians(np.arange(180, dtype=np.float32))
    edges = (rand(n, n) < 0.04).astype(np.uint8)
    arguments = zeros(180, 3 * n, dtype=np.int32), edges, np.cos(angles), np.sin(angles)
    if kernel is vote_by_angle:
        return kernel, n, 180, arguments
    return kernel, (n // 16, n // 16), (16, 16), arguments


@cuda.jit
def project(depths, points):
    i = cuda.grid(1)
    if i < points.shape[0]:
        z = 1 + points[i, 2]
        column, row = int(depths.shape[1] * points[i, 0] / z), int(depths.shape[0] * points[i, 1] / z)
        cuda.atomic.min(depths, (row, column), int32(z * 65536))


@alone
def depth_buffer(scale):
    n = 12_000_000 // scale
    depths = np.full((side(1080, scale, 1), side(1920, scale, 1)), 2**30, np.int32)
    return project, blocks(n, 384), 384, (depths, rand(n, 3))


@cuda.jit
def triangle_areas(out, vertices, faces):
    face = cuda.grid(1)
    if face >= out.size:
        return
    a, b, c = vertices[faces[face, 0]], vertices[faces[face, 1]], vertices[faces[face, 2]]
    ux, uy, uz = b[0] - a[0], b[1] - a[1], b[2] - a[2]
    vx, vy, vz = c[0] - a[0], c[1] - a[1], c[2] - a[2]
    out[face] = 0.5 * math.sqrt(
        (uy * vz - uz * vy) ** 2 + (uz * vx - ux * vz) ** 2 + (ux * vy - uy * vx) ** 2
    )


@family(mesh_in_order=False, mesh_renumbered=True)
def mesh_areas(scale, renumbered):
    width = side(2400, scale, 1)
    corners = np.arange(width * (width - 1) - 1, dtype=np.int32)[:, None]
    faces = (corners + np.int32([0, 1, width, 1, width + 1, width])).reshape(-1, 3)
    vertices = rand(width * width, 3)
    if renumbered:
        numbers = shuffled(len(vertices))
        vertices[numbers], faces = vertices.copy(), numbers[faces]
    return triangle_areas, blocks(len(faces), 256), 256, (zeros(len(faces)), vertices, faces)

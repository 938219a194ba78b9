"""Photographs, one byte to a sample: grading their colours, and finding their objects."""

import numpy as np
from numba import cuda, float32, int32, uint8

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import (
    blocks,
    photo,
    rand,
    side,
)


@cuda.jit
def grade_colours(out, image, cube):
    x, y = cuda.grid(2)
    if y < image.shape[0] and x < image.shape[1]:
        r, g, b = int32(image[y, x, 0]), int32(image[y, x, 1]), int32(image[y, x, 2])
        for c in range(3):
            value = float32(0)
            for i in range(2):
                for j in range(2):
                    for k in range(2):
                        share = (r % 8 if i else 8 - r % 8) * (g % 8 if j else 8 - g % 8)
                        share *= b % 8 if k else 8 - b % 8
                        value += float32(share) * cube[r // 8 + i, g // 8 + j, b // 8 + k, c]
            out[y, x, c] = uint8(value * float32(255 / 512))


@alone
def colour_grading(scale):
    """Each colour is interpolated in a table of 33 x 33 x 33 colours."""
    height, width = side(2160, scale, 1), side(3840, scale, 1)
    image = np.dstack([photo(height, width, seed) for seed in range(3)])
    grid = blocks(width, 16), blocks(height, 16)
    return grade_colours, grid, (16, 16), (np.zeros_like(image), image, rand(33, 33, 33, 3))


@cuda.jit
def boxes_from_every_pixel(boxes, labels):
    x, y = cuda.grid(2)
    label = labels[y, x]
    if label > 0:
        cuda.atomic.min(boxes, (label, 0), x)
        cuda.atomic.min(boxes, (label, 1), y)
        cuda.atomic.max(boxes, (label, 2), x)
        cuda.atomic.max(boxes, (label, 3), y)


@cuda.jit
def boxes_from_outlines(boxes, labels):
    x, y = cuda.grid(2)
    label = labels[y, x]
    if label == 0:
        return
    if x == 0 or labels[y, x - 1] != label:
        cuda.atomic.min(boxes, (label, 0), x)
    if y == 0 or labels[y - 1, x] != label:
        cuda.atomic.min(boxes, (label, 1), y)
    if x == labels.shape[1] - 1 or labels[y, x + 1] != label:
        cuda.atomic.max(boxes, (label, 2), x)
    if y == labels.shape[0] - 1 or labels[y + 1, x] != label:
        cuda.atomic.max(boxes, (label, 3), y)


@family(boxes_every_pixel=boxes_from_every_pixel, boxes_outlines=boxes_from_outlines)
def bounding_boxes(scale, kernel):
    """The extent of each labelled object. Label 0 is the background."""
    n = side(4096, scale)
    cell = np.arange(n, dtype=np.int32) // 150
    labels = (1 + cell[:, None] * 28 + cell) * (photo(n, n) > 130)
    boxes = np.tile(np.array([n, n, -1, -1], np.int32), (28 * 28 + 1, 1))
    return kernel, (n // 32, n // 16), (32, 16), (boxes, labels)

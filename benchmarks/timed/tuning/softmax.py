"""The softmax of each row: a maximum, a sum of exponentials, and a division."""

import math

from numba import cuda, float32

from benchmarks.timed.case import family
from benchmarks.timed.data import (
    ALL_LANES,
    blocks,
    rand,
    shrunk,
    zeros,
)


@cuda.jit
def softmax_by_thread(out, a):
    row = cuda.grid(1)
    if row >= a.shape[0]:
        return
    top = a[row, 0]
    for j in range(1, a.shape[1]):
        top = max(top, a[row, j])
    total = 0.0
    for j in range(a.shape[1]):
        out[row, j] = math.exp(a[row, j] - top)
        total += out[row, j]
    for j in range(a.shape[1]):
        out[row, j] /= total


@cuda.jit
def softmax_by_warp(out, a):
    row, lane = 4 * cuda.blockIdx.x + cuda.threadIdx.x // 32, cuda.laneid
    top = float32(-math.inf)
    for j in range(lane, a.shape[1], 32):
        top = max(top, a[row, j])
    for mask in (16, 8, 4, 2, 1):
        top = max(top, cuda.shfl_xor_sync(ALL_LANES, top, mask))
    total = float32(0)
    for j in range(lane, a.shape[1], 32):
        total += math.exp(a[row, j] - top)
    for mask in (16, 8, 4, 2, 1):
        total += cuda.shfl_xor_sync(ALL_LANES, total, mask)
    for j in range(lane, a.shape[1], 32):
        out[row, j] = math.exp(a[row, j] - top) / total


@family(softmax_thread=(softmax_by_thread, 128), softmax_warp=(softmax_by_warp, 4))
def softmax(scale, kernel, rows_per_block):
    rows = shrunk(32768, scale, 4)
    return kernel, blocks(rows, rows_per_block), 128, (zeros(rows, 512), rand(rows, 512))

"""Slow kernels, each with one cause. The line that has it ends in `# here`."""

import math

import numpy as np
from numba import cuda, float32

from tests.support import zeros

N, SIDE = 1 << 24, 4096


def scattered(high, count=N):
    return np.random.default_rng(0).integers(high, size=count, dtype=np.int32)


@cuda.jit
def copy(out, a):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i]


@cuda.jit
def down_the_columns(out, a):
    x, y = cuda.grid(2)
    out[x, y] = 2 * a[x, y]  # here


@cuda.jit
def transpose(out, a):
    x, y = cuda.grid(2)
    out[x, y] = a[y, x]  # here


@cuda.jit
def unpadded(out, a):
    tile = cuda.shared.array((32, 32), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    left, top = 32 * cuda.blockIdx.x, 32 * cuda.blockIdx.y
    for j in range(0, 32, 8):
        tile[y + j, x] = a[top + y + j, left + x]
    cuda.syncthreads()
    for j in range(0, 32, 8):
        out[left + y + j, top + x] = tile[x, y + j]  # here


@cuda.jit
def gather(out, a, index):
    i = cuda.grid(1)
    out[i] = a[index[i]]  # here


@cuda.jit
def one_cell(out, a):
    cuda.atomic.add(out, 0, a[cuda.grid(1)])  # here


@cuda.jit
def histogram(out, index):
    cuda.atomic.add(out, index[cuda.grid(1)], 1)  # here


@cuda.jit
def grid_stride(out, a):
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = a[i]  # here


@cuda.jit
def by_accident(out, a):
    x = a[cuda.grid(1)]
    for _ in range(8):
        x = float32(math.exp(x * 0.5) * 0.25)  # here
    out[cuda.grid(1)] = x


@cuda.jit
def one_lane_in_eight(out, a, rounds):
    x = a[cuda.grid(1)]
    for _ in range(rounds if cuda.threadIdx.x % 8 == 0 else 0):
        x = math.sqrt(x * x + float32(1))  # here
    out[cuda.grid(1)] = x


@cuda.jit
def indexed_by_data(out, index):
    counts = cuda.local.array(64, float32)
    for k in range(64):
        counts[k] = 0
    for j in range(index.shape[0]):
        counts[index[j, cuda.grid(1)]] += float32(1)  # here
    out[cuda.grid(1)] = counts[3]


@cuda.jit
def row_sums(out, a):
    row, total = cuda.grid(1), float32(0)
    if row < a.shape[0]:
        for col in range(a.shape[1]):
            total += a[row, col]  # here
        out[row] = total


@cuda.jit
def once_for_each_block(out, index):
    counts = cuda.shared.array(256, np.int32)
    counts[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    cuda.atomic.add(counts, index[cuda.grid(1)], 1)
    cuda.syncthreads()
    cuda.atomic.add(out, cuda.threadIdx.x, counts[cuda.threadIdx.x])  # here


def along(kernel, *arguments, grid=N // 256, block=256):
    return kernel, grid, block, *arguments


def square(kernel, rows_for_a_block=8):
    return kernel, (SIDE // 32, SIDE // rows_for_a_block), (32, 8), zeros((SIDE, SIDE)), zeros((SIDE, SIDE))


SLOW = {  # the launch, its limit, the puzzle with the cure, and what the line's waste says
    "strided": (
        lambda: square(down_the_columns),
        "L2 traffic",
        "25 coalescing",
        "32 sectors, or 1,024 bytes, for 128",
    ),
    "transpose": (
        lambda: square(transpose),
        "L2 traffic",
        "26 transpose",
        "writing `out`, a warp moves 32 sectors",
    ),
    "banks": (
        lambda: square(unpadded, 32),
        "bank conflicts",
        "26 transpose",
        "32 wavefronts where 1 would do",
    ),
    "gather": (
        lambda: along(gather, zeros(N), zeros(4 * N), scattered(4 * N)),
        "memory bandwidth",
        "25 coalescing",
        "reading `a`",
    ),
    "one cell": (
        lambda: along(one_cell, zeros(1), zeros(N)),
        "contended atomics",
        "22 grid_sum",
        "17 million atomics take turns",
    ),
    "few cells": (
        lambda: along(histogram, zeros(64, np.int32), scattered(64)),
        "contended atomics",
        "21 histogram",
        "take turns on one cell",
    ),
    "rows": (
        lambda: along(row_sums, zeros(N // 256), zeros((N // 256, 256)), grid=N // 256 // 256),
        "L1 traffic",
        "14 axis_sum",
        "reading `a`, a warp moves 32 sectors",
    ),
    "empty blocks": (
        lambda: along(row_sums, zeros(SIDE), zeros((SIDE, SIDE)), grid=1024),
        "too few blocks",
        "14 axis_sum",
        "reading `a`",
    ),
    "too many blocks": (
        lambda: along(once_for_each_block, zeros(256, np.int32), scattered(256)),
        "contended atomics",
        "22 grid_sum",
        "take turns on one cell",
    ),
    "few blocks": (lambda: along(grid_stride, zeros(N), zeros(N), grid=4), "latency", "14 axis_sum", None),
    "float64": (
        lambda: along(by_accident, zeros(N), zeros(N)),
        "float64",
        "10 pooling",
        "makes this float64",
    ),
    "idle lanes": (
        lambda: along(one_lane_in_eight, zeros(N), zeros(N), 100),
        "instruction issue",
        "17 divergence",
        "4 of its 32 lanes",
    ),
    "local memory": (
        lambda: along(indexed_by_data, zeros(N // 32), scattered(64).reshape(32, -1), grid=N // 32 // 256),
        "memory bandwidth",
        "28 register_tiles",
        "`counts` is in local memory",
    ),
}

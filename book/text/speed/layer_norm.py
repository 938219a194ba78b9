import math

import numpy as np
from numba import cuda, float32

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.ptx import ld_global_v4, st_global_v4
from warpwise.puzzle import SAMPLED, Tolerance

FULL = 0xFFFFFFFF
EPSILON = 1e-5
THREADS = 256


@cuda.jit
def row_means(means, a, of_squares):
    """A warp for each row."""
    row, total = cuda.grid(1) // 32, float32(0)
    for col in range(4 * cuda.laneid, a.shape[1], 4 * 32):
        w, x, y, z = ld_global_v4(a, (row, col))
        total += w * w + x * x + y * y + z * z if of_squares else w + x + y + z
    for offset in (16, 8, 4, 2, 1):
        total += cuda.shfl_down_sync(FULL, total, offset)
    if cuda.laneid == 0:
        means[row] = total / float32(a.shape[1])


@cuda.jit
def centre(centred, a, means):
    row, col = cuda.blockIdx.y, 4 * cuda.grid(1)
    w, x, y, z = ld_global_v4(a, (row, col))
    mean = means[row]
    st_global_v4(centred, (row, col), (w - mean, x - mean, y - mean, z - mean))


@cuda.jit
def scale(out, centred, variances, weight, bias):
    row, col = cuda.blockIdx.y, 4 * cuda.grid(1)
    x, w, b = ld_global_v4(centred, (row, col)), ld_global_v4(weight, col), ld_global_v4(bias, col)
    by = float32(1) / math.sqrt(variances[row] + float32(EPSILON))
    y0, y1 = x[0] * by * w[0] + b[0], x[1] * by * w[1] + b[1]
    y2, y3 = x[2] * by * w[2] + b[2], x[3] * by * w[3] + b[3]
    st_global_v4(out, (row, col), (y0, y1, y2, y3))


def layer_norm(a, weight, bias):
    centred = a - a.mean(axis=1, keepdims=True, dtype=np.float64)
    return centred / np.sqrt((centred**2).mean(axis=1, keepdims=True) + EPSILON) * weight + bias


def declare(small):
    shape = height, width = (8, 1024) if small else (16384, 4096)
    by_rows, by_vectors = (32 * height // THREADS, THREADS), ((width // (4 * THREADS), height), THREADS)
    return Comparison(
        chapter=8,
        puzzle=48,
        work=f"Normalising {height:,} rows of {width:,} floats",
        introduction="""
            What does fusing save? The first way below has a kernel for each line of the NumPy version: the
            means, the subtraction, the variances and the output. Each of the four is well written, with
            128-bit accesses.
        """,
        ways=[
            Way(
                "four kernels",
                Call(row_means, "means a no", *by_rows),
                Call(centre, "centred a means", *by_vectors),
                Call(row_means, "variances centred yes", *by_rows),
                Call(scale, "out centred variances weight bias", *by_vectors),
            ),
            Way("fused into one (puzzle 48)", Call(48, "out a weight bias", height, THREADS)),
        ],
        counts=["DRAM bytes"],
        conclusion="""
            Every one of these kernels runs at about the speed of DRAM, so no tuning could help the four.
            Together they read the matrix four times and write it twice. The fused kernel reads it once and
            writes it once, and the time falls with the bytes.
        """,
        inputs=lambda values: {
            "a": values(shape, np.float32),
            "weight": values(width, np.float32),
            "bias": values(width, np.float32),
            "no": False,
            "yes": True,
        },
        outputs={
            "out": (shape, np.float32),
            "centred": (shape, np.float32),
            "means": (height, np.float32),
            "variances": (height, np.float32),
        },
        reference=lambda given, rows: layer_norm(given["a"][rows], given["weight"], given["bias"]),
        every=1 if small else SAMPLED,
        tolerance=Tolerance(absolute=8 * 64 * 2.0**-24),  # 64 roundings at most, of results that are below 8
        nbytes=8 * height * width,
        flops=8 * height * width,
    )

import math

import numpy as np
from numba import cuda, float32, uint32

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.puzzle import SAMPLED, Tolerance

FULL = 0xFFFFFFFF
THREADS = 512
WARPS = THREADS // 32


@cuda.jit(device=True)
def four(a, row, col):
    return a[row, col], a[row, col + THREADS], a[row, col + 2 * THREADS], a[row, col + 3 * THREADS]


@cuda.jit(fastmath=True)
def three_passes(out, a):
    """Its loops are as the solution's are, so that only the number of passes differs.

    The length of a row must be a multiple of `4 * THREADS`.
    """
    tops, totals = cuda.shared.array(WARPS, float32), cuda.shared.array(WARPS, float32)
    row, t, length = uint32(cuda.blockIdx.x), cuda.threadIdx.x, a.shape[1]
    top = float32(-math.inf)
    for col in range(t, length, 4 * THREADS):
        w, x, y, z = four(a, row, uint32(col))
        top = max(top, w, x, y, z)
    for offset in (16, 8, 4, 2, 1):
        top = max(top, cuda.shfl_xor_sync(FULL, top, offset))
    if cuda.laneid == 0:
        tops[t // 32] = top
    cuda.syncthreads()
    for warp in range(WARPS):
        top = max(top, tops[warp])

    total = float32(0)
    for col in range(t, length, 4 * THREADS):
        w, x, y, z = four(a, row, uint32(col))
        total += math.exp(w - top) + math.exp(x - top) + math.exp(y - top) + math.exp(z - top)
    for offset in (16, 8, 4, 2, 1):
        total += cuda.shfl_xor_sync(FULL, total, offset)
    if cuda.laneid == 0:
        totals[t // 32] = total
    cuda.syncthreads()
    total = float32(0)
    for warp in range(WARPS):
        total += totals[warp]

    share = float32(1) / total
    for start in range(t, length, 4 * THREADS):
        col = uint32(start)
        w, x, y, z = four(a, row, col)
        out[row, col] = math.exp(w - top) * share
        out[row, col + THREADS] = math.exp(x - top) * share
        out[row, col + 2 * THREADS] = math.exp(y - top) * share
        out[row, col + 3 * THREADS] = math.exp(z - top) * share


def softmax(a):
    powers = np.exp(a.astype(np.float64))
    return powers / powers.sum(axis=1, keepdims=True)


def declare(small):
    shape = height, width = (2, 4096) if small else (1024, 65536)
    launch = "out a", height, THREADS
    return Comparison(
        chapter=3,
        puzzle=23,
        work=f"The softmax of {height:,} rows of {width:,} floats",
        introduction="""
            What does the online form save? The first way below has the solution's loops, but goes over each
            row three times: for the maximum, for the sum, and for the output. The rows are so long that the
            caches cannot keep them from one pass to the next.
        """,
        ways=[
            Way("three passes", Call(three_passes, *launch), secret=True),
            Way("online, in two passes (puzzle 23)", Call(23, *launch, {"THREADS": THREADS})),
        ],
        counts=["DRAM bytes"],
        conclusion="""
            Three reads and a write become two reads and a write, and the time falls with the bytes. The
            online form does more arithmetic, but that is done while other warps wait for DRAM. Short rows
            would leave less to gain, since the caches would serve the later passes.
        """,
        inputs=lambda values: {"a": values(shape, np.float32)},
        outputs={"out": (shape, np.float32)},
        reference=lambda given, rows: softmax(given["a"][rows]),
        every=1 if small else SAMPLED,
        # A term is rescaled for each of a thread's columns and 10 shuffles, at 6 roundoffs a time.
        tolerance=Tolerance(relative=6 * (width // THREADS + 11) * 2.0**-24),
        nbytes=8 * height * width,
        flops=5 * height * width,
    )

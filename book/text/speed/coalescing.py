import numpy as np
from numba import cuda

from warpwise.course.comparisons import Call, Comparison, Way


@cuda.jit
def row_per_thread(out, a):
    rows, columns = a.shape
    for row in range(cuda.grid(1), rows, cuda.gridsize(1)):
        for col in range(columns):
            out[row, col] = a[rows - 1 - row, col]


def declare(small):
    shape = height, width = (256, 8) if small else (262144, 256)
    launch = "out a", height // 256, 256
    return Comparison(
        chapter=4,
        puzzle=25,
        work=f"Turning {height:,} rows of {width} floats upside down",
        introduction="""
            Here is `row_per_thread` beside the solution, with the same launch, on a matrix far larger than
            the caches.
        """,
        ways=[
            Way("a row for each thread", Call(row_per_thread, *launch)),
            Way("coalesced (puzzle 25)", Call(25, *launch)),
        ],
        counts=["sectors"],
        conclusion="""
            Both copy the same elements, with the same threads. Only who takes which has changed. With a row
            each, a warp moves eight times the sectors, and each store fills only an eighth of its sector.
            Coalescing is the first thing to check in a slow kernel. The solution is not yet as fast as DRAM
            allows: a thread works out a division, loads one float, and waits for it before it goes on.
            Puzzles 26 and 27 keep several loads on their way.
        """,
        inputs=lambda values: {"a": values(shape, np.float32)},
        outputs={"out": (shape, np.float32)},
        reference=lambda given, rows: given["a"][::-1],
        nbytes=8 * height * width,
        flops=0,
    )

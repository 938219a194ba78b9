import numpy as np
from numba import cuda, float32

from warpwise.course.comparisons import Call, Comparison, Way


@cuda.jit
def lone_sum(out, a):
    row = cuda.blockIdx.x
    total = float32(0)
    for col in range(a.shape[1]):
        total += a[row, col]
    out[row] = total


def declare(small):
    shape = height, width = (3, 300) if small else (1024, 65536)
    return Comparison(
        chapter=2,
        puzzle=14,
        work=f"Summing {height:,} rows of {width:,} floats",
        introduction="""
            A row can be summed with no tree at all, if its block has just one thread:
        """,
        listed=[lone_sum],
        ways=[
            Way("one thread for each row", Call(lone_sum, "out a", height, 1)),
            Way("256 threads and a tree (puzzle 14)", Call(14, "out a", height, 256)),
        ],
        counts=["threads"],
        conclusion="""
            Both read the same bytes. But a lone thread asks for a few of them, waits out the latency, and
            only then asks for more, so most of DRAM's bandwidth goes unused. With a full block on each row,
            enough reads are on their way at once to use it. The tree is what lets so many threads share one
            sum.
        """,
        inputs=lambda values: {"a": values(shape, np.float32)},
        outputs={"out": (height, np.float32)},
        reference=lambda given, rows: given["a"].sum(axis=1),
        nbytes=4 * height * (width + 1),
        flops=height * width,
    )

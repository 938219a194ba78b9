import numpy as np
from numba import cuda

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.hardware import H100_MULTIPROCESSORS

BINS = 8


@cuda.jit
def global_histogram(bins, a):
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        cuda.atomic.add(bins, a[i], 1)


def declare(small):
    size = 1500 if small else 3 * 10**7
    launch = "out a", 2 if small else 8 * H100_MULTIPROCESSORS, 256
    return Comparison(
        chapter=3,
        puzzle=21,
        work=f"Counting {size:,} random values into {BINS} bins",
        introduction="""
            Without privatisation, the histogram is two lines:
        """,
        listed=[global_histogram],
        ways=[
            Way("atomics on the global bins", Call(global_histogram, *launch)),
            Way("private bins for each block (puzzle 21)", Call(21, *launch)),
        ],
        conclusion="""
            The L2 cache carries out every atomic on global memory, and those on one bin go one after
            another, whichever SM they come from. So the whole card stands in a queue. With private bins,
            each SM counts in its own shared memory, all at the same time, and what is left is the time to
            read `a`.
        """,
        # The values decide the addresses, so a profile needs real ones too.
        inputs=lambda values: {"a": np.random.default_rng(0).integers(BINS, size=size, dtype=np.int32)},
        outputs={"out": (BINS, np.int32)},
        zeroed=True,
        reference=lambda given, rows: np.bincount(given["a"], minlength=BINS),
        nbytes=4 * size,
        flops=0,
    )

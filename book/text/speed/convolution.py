import numpy as np
from numba import cuda, float32

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.puzzle import blocks_for


@cuda.jit
def direct_convolution(out, a, weights):
    i = cuda.grid(1)
    if i < a.size:
        total = float32(0)
        for k in range(5):
            if 0 <= i - 2 + k < a.size:
                total += weights[k] * a[i - 2 + k]
        out[i] = total


def declare(small):
    size = 300 if small else 10**8
    launch = "out a weights", blocks_for(size, 128), 128
    return Comparison(
        chapter=2,
        puzzle=13,
        work=f"Sliding 5 weights along {size:,} floats",
        introduction="""
            Was the window worth it? This kernel has none. Each thread reads its five elements straight from
            global memory, so every element is read five times.
        """,
        listed=[direct_convolution],
        ways=[
            Way("straight from global memory", Call(direct_convolution, *launch)),
            Way("a window in shared memory (puzzle 13)", Call(13, *launch)),
        ],
        counts=["DRAM bytes"],
        conclusion="""
            Folklore says that shared memory must win, and here it loses. The threads that want an element are
            neighbours, and ask at about the same time, so the caches already serve the repeats: both kernels
            take each element from DRAM once. Filling the window is only extra work. The plain kernel has so
            little to do that handing its many small blocks to the SMs takes about as long as running them.
            Shared memory pays when it takes the place of much of a kernel's work, as it will in the long
            inner loop of puzzle 16.
        """,
        inputs=lambda values: {"a": values(size, np.float32), "weights": values(5, np.float32)},
        outputs={"out": (size, np.float32)},
        reference=lambda given, rows: np.correlate(np.pad(given["a"], 2), given["weights"]),
        nbytes=8 * size,
        flops=10 * size,
    )

import numpy as np
from numba import cuda

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.ptx import ld_global_v4, st_global_v4
from warpwise.puzzle import blocks_for

THREADS = 256


@cuda.jit
def one_each(out, a, b):
    i = cuda.grid(1)
    if i < a.size:
        out[i] = a[i] + b[i]


@cuda.jit
def one_vector_each(out, a, b):
    i = 4 * cuda.grid(1)
    if i < a.size:
        x, y = ld_global_v4(a, i), ld_global_v4(b, i)
        st_global_v4(out, i, (x[0] + y[0], x[1] + y[1], x[2] + y[2], x[3] + y[3]))


def declare(small):
    size = 5000 if small else 10**8
    return Comparison(
        chapter=4,
        puzzle=27,
        work=f"Adding two arrays of {size:,} floats",
        introduction="""
            Folklore promises great things from vectors, from unrolling and from a grid that just fills the
            card. Here is what each gives.
        """,
        ways=[
            Way("a thread for each element", Call(one_each, "out a b", blocks_for(size, THREADS), THREADS)),
            Way("a grid-stride loop (puzzle 08)", Call(8, "out a b", None, THREADS)),
            Way(
                "a thread for each vector",
                Call(one_vector_each, "out a b", blocks_for(size, 4 * THREADS), THREADS),
                secret=True,
            ),
            Way("a loop over vectors, unrolled (puzzle 27)", Call(27, "out a b", None, THREADS)),
        ],
        counts=["instructions"],
        conclusion="""
            The plainest kernel is already close to what DRAM can do, so there is little to win, and the one
            that you wrote is not even the fastest. Vectors save most of the instructions, but instructions
            were not the limit. These methods matter when a kernel has few warps to hide its waiting with,
            as the fastest matrix products do.
        """,
        inputs=lambda values: {"a": values(size, np.float32), "b": values(size, np.float32)},
        outputs={"out": (size, np.float32)},
        reference=lambda given, rows: given["a"] + given["b"],
        nbytes=12 * size,
        flops=size,
    )

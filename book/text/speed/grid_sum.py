import numpy as np
from numba import cuda, float32

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.hardware import H100_MULTIPROCESSORS


@cuda.jit
def atomic_for_each_element(out, a):
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        cuda.atomic.add(out, 0, a[i])


@cuda.jit
def atomic_for_each_thread(out, a):
    total = float32(0)
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        total += a[i]
    cuda.atomic.add(out, 0, total)


def declare(small):
    size = 1500 if small else 10**8
    launch = "out a", 2 if small else 8 * H100_MULTIPROCESSORS, 256
    return Comparison(
        chapter=3,
        puzzle=22,
        work=f"Summing {size:,} floats",
        introduction="""
            The shortest sum leaves everything to atomics. The second way below adds up each thread's share
            first, and the third is the solution, with all four levels.
        """,
        listed=[atomic_for_each_element],
        ways=[
            Way("an atomic for each element", Call(atomic_for_each_element, *launch)),
            Way("an atomic for each thread", Call(atomic_for_each_thread, *launch), secret=True),
            Way("an atomic for each block (puzzle 22)", Call(22, *launch)),
        ],
        conclusion="""
            Atomics on one cell take turns, so the time follows their number until there are too few to
            matter. The first level gains the most, and is the simplest: a thread adds in a register. With
            an atomic only for each block, the sum takes as long as reading `a` does, and no kernel can beat
            that.
        """,
        inputs=lambda values: {"a": values(size, np.float32)},
        outputs={"out": (1, np.float32)},
        zeroed=True,
        reference=lambda given, rows: given["a"].sum(dtype=np.float64, keepdims=True),
        nbytes=4 * size,
        flops=size,
    )

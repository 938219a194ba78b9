import numpy as np
from numba import cuda, float32

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.puzzle import SAMPLED, blocks_for


@cuda.jit
def untiled_matmul(out, a, b):
    col, row = cuda.grid(2)
    if row < out.shape[0] and col < out.shape[1]:
        total = float32(0)
        for k in range(a.shape[1]):
            total += a[row, k] * b[k, col]
        out[row, col] = total


def declare(small):
    side = 36 if small else 4096
    shape = side, side
    launch = "out a b", blocks_for(shape, (8, 8)), (8, 8)
    return Comparison(
        chapter=2,
        puzzle=16,
        work=f"Multiplying {side}×{side} float32 matrices",
        introduction="""
            This is the product without tiles, in which each thread reads its own row and column from global
            memory. Both kernels get the same launch.
        """,
        listed=[untiled_matmul],
        ways=[
            Way("no tiles", Call(untiled_matmul, *launch)),
            Way("8×8 tiles in shared memory (puzzle 16)", Call(16, *launch)),
        ],
        counts=["global bytes"],
        conclusion="""
            This time shared memory wins. Each value in a tile is used by 8 threads, so an eighth as many are
            read from global memory. The picture counts the bytes that are asked for, most of which the caches
            serve. They fall by less than that, for a reason that chapter 4 gives: the card serves
            neighbouring threads' reads together. The caches soften the plain kernel's reads, but each also
            needs its address worked out, and that arithmetic is what limits the plain kernel. An address in a
            small tile of fixed shape costs next to nothing. What is left is the reading of shared memory, and
            about as much arithmetic. Puzzle 28 cuts down both.
        """,
        inputs=lambda values: {"a": values(shape, np.float32), "b": values(shape, np.float32)},
        outputs={"out": (shape, np.float32)},
        reference=lambda given, rows: given["a"][rows] @ given["b"],
        every=1 if small else SAMPLED,
        nbytes=12 * side**2,
        flops=2 * side**3,
    )

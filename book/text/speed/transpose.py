import numpy as np
from numba import cuda

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.puzzle import blocks_for


@cuda.jit
def direct_transpose(out, a):
    col, row = cuda.grid(2)
    if row < a.shape[0] and col < a.shape[1]:
        out[col, row] = a[row, col]


def declare(small):
    side = 40 if small else 8192
    shape = side, side
    tiled = "out a", blocks_for(shape, (32, 32)), (32, 4)
    return Comparison(
        chapter=4,
        puzzle=26,
        work=f"Transposing {side}×{side} floats",
        introduction="""
            This kernel makes no turn in shared memory. Its reads are coalesced, and its writes go down a
            column. The second way below is the solution with its padding taken out.
        """,
        listed=[direct_transpose],
        ways=[
            Way("no tile", Call(direct_transpose, "out a", blocks_for(shape, (32, 8)), (32, 8))),
            Way("a plain tile", Call(26, *tiled, {"ROWS": 4, "PADDED": 32})),
            Way("a padded tile (puzzle 26)", Call(26, *tiled, {"ROWS": 4})),
        ],
        counts=["sectors"],
        conclusion="""
            The tile mends the writes, but reading down its columns makes a whole warp queue at one bank.
            Padding mends that, and leaves only DRAM, which every element has to pass. This is how tuning
            goes: each cure uncovers the next limit. If your own answer is a little slower, look at its loops.
            The compiler knows how often `range(0, TILE, ROWS)` goes round, and writes the rounds out. It
            cannot for a loop that starts at a thread's index.
        """,
        inputs=lambda values: {"a": values(shape, np.float32)},
        outputs={"out": (shape, np.float32)},
        reference=lambda given, rows: given["a"].T,
        nbytes=8 * side**2,
        flops=0,
    )

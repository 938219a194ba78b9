import math
from collections.abc import Iterator

from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, blocks_for, distinct, small, tied, tiny
from warpwise.puzzle.rules import Limit, global_reads

TILE = 8


def cases(rng: Generator) -> Iterator[Case]:
    yield Case(a=small(rng, 2, 10), b=small(rng, 10, 3), block=(TILE, TILE))
    one_block = [(8, 16, 8), (1, 1, 1), (7, 8, 1), (1, 73, 7)]
    several = [(5, 11, 13), (9, 17, 16), (16, 7, 17), (19, 27, 22), (26, 5, 9)]
    for m, k, n in one_block + several:
        grid = blocks_for((m, n), (TILE, TILE))
        yield Case(a=distinct(rng, m, k), b=distinct(rng, k, n), grid=grid, block=(TILE, TILE))
    yield Case(a=tied(rng, 6, 12), b=tied(rng, 12, 7), block=(TILE, TILE))
    yield Case(a=tiny(rng, 3, 9), b=tiny(rng, 9, 4), block=(TILE, TILE))


PUZZLE = Puzzle(
    task="Multiply an M×K matrix by a K×N one, so that `out = a @ b`. Blocks of 8×8 threads cover `out`, "
    "with `x` along the columns. None of M, K and N need be a multiple of 8.",
    reference=lambda a, b: a @ b,
    cases=cases,
    rules=[global_reads(Limit("2 × ⌈K ÷ 8⌉", lambda case: 2 * math.ceil(len(case.b) / TILE)))],
    view="reuse",
    hints=[
        "Take the first 8 values of K. Which 8×8 piece of `a`, and which of `b`, does this block need for "
        "them?",
        "Loop `for start in range(0, K, TILE)`. Each thread loads `a[row, start + x]` and `b[start + y, "
        "col]` into its own cell of each tile, or 0 if that is outside the matrix. Threads outside `out` "
        "load too.",
        "After a barrier, add `a_tile[y, k] * b_tile[k, x]` to a total for each `k` below `TILE`. Then wait "
        "again, before the tiles are overwritten. Write `out[row, col]` after the loop, under a guard.",
    ],
)

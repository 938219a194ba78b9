import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, blocks_for, distinct, small, tied, tiny
from warpwise.puzzle.rules import Limit, global_reads, no_spills, shared_reads_per_product

TILE, DEPTH, SIDE = 32, 8, 8


def cases(rng: Generator) -> Iterator[Case]:
    a, b = (rng.integers(1, 10, shape).astype(np.float32) for shape in [(32, 16), (16, 32)])
    yield Case(a=a, b=b, block=(SIDE, SIDE))  # two rounds
    yield Case(a=small(rng, 32, 8), b=small(rng, 8, 32), block=(SIDE, SIDE))
    for m, k, n in [(1, 1, 1), (32, 16, 32), (31, 17, 5), (37, 11, 70), (70, 7, 33)]:
        grid = blocks_for((m, n), (TILE, TILE))
        yield Case(a=distinct(rng, m, k), b=distinct(rng, k, n), grid=grid, block=(SIDE, SIDE))
    yield Case(a=tied(rng, 20, 8), b=tied(rng, 8, 30), block=(SIDE, SIDE))
    yield Case(a=tiny(rng, 9, 9), b=tiny(rng, 9, 9), block=(SIDE, SIDE))


def steps(case: Case) -> int:
    return math.ceil(len(case.b) / DEPTH)


PUZZLE = Puzzle(
    task="Compute `out = a @ b` with a block of 8×8 threads for each 32×32 tile of `out`, so that a thread "
    "owns 4×4 outputs. Loading the tiles and storing the results are written. Write the products.",
    reference=lambda a, b: a @ b,
    cases=cases,
    rules=[
        shared_reads_per_product(0.5, lambda case: case.geometry.blocks * TILE * TILE * DEPTH * steps(case)),
        global_reads(Limit("8 × ⌈K ÷ 8⌉", lambda case: 8 * steps(case))),
        no_spills(),
    ],
    view="reuse",
    hints=[
        "For one `k`, a thread makes 16 products. How many different values of `a_tile`, and how many of "
        "`b_tile`, go into them?",
        "`total[i, j]` belongs to row `y + SIDE * i` and column `x + SIDE * j` of the tile. For each `k`, "
        "first copy the four values of each tile into `a_part` and `b_part`.",
        "Fill `a_part[i]` from `a_tile[y + SIDE * i, k]` and `b_part[j]` from `b_tile[k, x + SIDE * j]`. "
        "Then a double loop adds `a_part[i] * b_part[j]` to `total[i, j]`.",
    ],
)

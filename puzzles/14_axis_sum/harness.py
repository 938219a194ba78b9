import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, distinct, small, tied, tiny
from warpwise.puzzle.rules import Limit, global_reads, global_writes, logarithmic_depth


def cases(rng: Generator) -> Iterator[Case]:
    yield Case(a=small(rng, 3, 6), grid=3, block=4)
    below_a_warp = [(7, 5, 8), (2, 3, 1), (3, 41, 2), (40, 17, 16)]
    whole_warps = [(1, 1, 32), (2, 33, 32), (4, 64, 64), (5, 200, 64), (2, 127, 128), (3, 700, 256)]
    for rows, columns, block in below_a_warp + whole_warps:
        yield Case(a=distinct(rng, rows, columns), grid=rows, block=block)
    yield Case(a=tied(rng, 3, 100), grid=3, block=256)
    yield Case(a=tiny(rng, 2, 2100), grid=2, block=128)
    yield Case(a=np.vstack([tied(rng, 50), np.zeros(50, np.float32)]), grid=2, block=8)


def columns_per_thread(case: Case) -> int:
    return math.ceil(case.a.shape[1] / case.geometry.block_threads)


PUZZLE = Puzzle(
    task="Sum each row of `a`, so that `out = a.sum(axis=1)`. Block `r` of a 1D grid has row `r`. Its "
    "number of threads is a power of two up to 256, and a row may be shorter or longer than that.",
    reference=lambda a: a.sum(axis=1),
    cases=cases,
    rules=[
        global_reads(Limit("⌈columns ÷ threads⌉", columns_per_thread)),
        global_writes(per_block=1),
        logarithmic_depth(),
    ],
    hints=[
        "The tree of puzzle 12 needs one value for each thread. How do 4 threads turn 6 elements into 4 "
        "values?",
        "The row is `cuda.blockIdx.x`. Thread `t` first adds up columns `t`, `t + blockDim.x` and so on "
        "in a variable that starts at zero.",
        "Store that variable in `cache[t]`, wait, and run the tree of puzzle 12. Thread 0 writes `out[row]`.",
    ],
)

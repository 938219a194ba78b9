from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, Tolerance, blocks_for, normal, tied, tiny
from warpwise.puzzle.rules import (
    coalesced,
    even_work,
    global_atomics,
    no_bank_conflicts,
    only_where,
    together,
)

THREADS, FEATURES = 128, 32


def points(a: np.ndarray) -> Case:
    return Case(a=a, grid=blocks_for(len(a), THREADS), block=THREADS)


def cases(rng: Generator) -> Iterator[Case]:
    yield points(tied(rng, 4, FEATURES))
    yield points(tiny(rng, 1, FEATURES))
    for rows in (33, 128, 129, 600):
        yield points(normal(rng, rows, FEATURES))


def total_length(a: np.ndarray) -> np.ndarray:
    return np.linalg.norm(a.astype(np.float64), axis=1).sum(keepdims=True)


PUZZLE = Puzzle(
    task="Each row of `a` is a point with 32 features, and each block of 128 threads has 128 rows. This "
    "kernel adds up the points' lengths in `out[0]`, which starts at zero: "
    "`np.sqrt((a**2).sum(axis=1)).sum()`. Its result is right, but it is slow, for three separate reasons. "
    "Find them with `check(57, fix_the_slow_kernel, profile=True)` or `warpwise check 57 --profile`, and "
    "mend them.",
    reference=total_length,
    cases=cases,
    zeroed=("out",),
    tolerance=Tolerance(relative=1e-5),
    starter_finding="rule",
    rules=[
        together(
            "None of the three causes is left, by the simulator's counts. The profile says what they are.",
            "the kernel still has {} of the three causes of slowness",
            coalesced(1.25, spare=1),
            no_bank_conflicts(),
            global_atomics(per_block=THREADS // 32),
        ),
        only_where(lambda case: len(case.a) >= THREADS, even_work(of="a", times=2)),
    ],
    hints=[
        "Run the profile, and read only its first paragraph. What is the limit, and on which line? Mend "
        "that, and run it again.",
        "Look at each of the three lines that touch memory. How many threads want the same cell of `out`? In "
        "which banks is a column of the tile? Where in `a` are the neighbouring lanes of one load?",
        "Add up over the block as in puzzle 22, so that only one thread makes an atomic. Give the tile rows "
        "of 33. Load the tile a row for each warp at a time, with `cuda.laneid` as the column.",
    ],
)

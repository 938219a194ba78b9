import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, Tolerance, distinct, small, tied
from warpwise.puzzle.rules import (
    Limit,
    global_reads,
    logarithmic_depth,
    only_where,
    reads_per_element,
    uses_shuffles,
)

ROUNDOFF = 2.0**-24


def rows_of(a: np.ndarray, threads: int) -> Case:
    return Case(a=a.astype(np.float32), grid=len(a), block=threads, constants={"THREADS": threads})


def cases(rng: Generator) -> Iterator[Case]:
    yield rows_of(tied(rng, 1, 36) + 2 * np.eye(1, 36, 33), threads=64)  # two warps, with different maxima
    yield Case(a=small(rng, 1, 6) / 4, block=32, constants={"THREADS": 32})
    yield rows_of(distinct(rng, 2, 1), threads=32)
    # exp overflows above 89. Some rows lie far above that, some far below, and some span more than it.
    # With 300 columns, so do the four elements that a thread loads together.
    shapes = [(3, 32, 32, 0.25), (4, 45, 96, 8), (5, 700, 96, 1 / 64), (3, 300, 32, 8)]
    for rows, columns, threads, scale in shapes:
        offsets = rng.permutation(np.linspace(-1000, 1000, rows).round())
        yield rows_of(distinct(rng, rows, columns) * scale + offsets[:, None], threads)
    for columns in (97, 128, 129):  # one thread has four elements, then all have, then one has five
        yield rows_of(tied(rng, 2, columns), threads=32)
    # Rows that lie below any number that merely looks low, and one whose values are all the same.
    offsets = np.array([-20_000, 20_000, -1e6, -1e12, 1e12])
    yield rows_of(np.vstack([tied(rng, 5, 40) + offsets[:, None], np.zeros(40)]), threads=96)
    # Each warp in turn has the one large value, so that no warp's maximum can be left out.
    yield rows_of(tied(rng, 3, 96) + 200 * np.eye(96)[[31, 32, 95]], threads=96)
    yield rows_of(tied(rng, 1, 1000), threads=992)
    yield rows_of(tied(rng, 2, 1100) + [[0], [200]] * np.eye(1, 1100, 1023), threads=1024)
    # Low rows again, for the loop that takes four at a time. In the last, many slight terms add up.
    yield rows_of(np.vstack([tied(rng, 2, 200) - [[20_000], [1e12]], 11 * np.eye(1, 200)]), threads=32)


def softmax(a: np.ndarray) -> np.ndarray:
    powers = np.exp(a.astype(np.float64) - a.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def tolerance(case: Case) -> Tolerance:
    """A term may be rescaled for each column and each of 10 shuffles, and then divided.

    Each time costs an exp (4 roundoffs), a product and a sum. The fast exp adds 2.4 for each unit of its
    argument, up to 88. Results below the smallest normal float32 may be flushed to zero.
    """
    return Tolerance(relative=(6 * (case.a.shape[1] + 11) + 2.4 * 88) * ROUNDOFF, absolute=2.0**-126)


def two_passes(case: Case) -> int:
    return 2 * math.ceil(case.a.shape[1] / case.geometry.block_threads)


PUZZLE = Puzzle(
    task="Compute the softmax of each row: `out[r] = exp(a[r] - m) / exp(a[r] - m).sum()`, where `m` is the "
    "row's maximum. Each row has a block of `THREADS` threads, 1 to 32 whole warps; the check tries several "
    "values. Rows have any length, and values as large as ±1,000 and more. The loops are written; fill the "
    "four gaps.",
    reference=softmax,
    cases=cases,
    tolerance=tolerance,
    rules=[
        reads_per_element(2, of="a"),
        global_reads(Limit("2 × ⌈columns ÷ threads⌉", two_passes)),
        uses_shuffles(),
        # A thread may go through the warps' pairs in a loop or two, which for 32 warps takes many reads.
        only_where(lambda case: case.geometry.block_threads <= 256, logarithmic_depth()),
    ],
    hints=[
        "Your `total` is a sum of `exp(x - m)` for an old maximum `m`. What one factor turns it into the "
        "sum for a new maximum?",
        "`merge` rescales both totals to the larger maximum, and adds them. Four elements make the pair of "
        "their maximum `m` and the sum of their `exp(x - m)`. `merge_warp` is the butterfly of puzzle 18, "
        "fetching both numbers.",
        "As in puzzle 22, lane 0 of each warp stores its pair in `pairs`. After a barrier, every warp merges "
        "those: a lane takes the pair of warp `laneid`, or `(LOWEST, 0)` if there is no such warp.",
    ],
)

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.course.harness import Case, Puzzle, Tolerance, blocks_for, distinct, small
from warpwise.course.rules import Limit, global_reads, reads_per_element

ROUNDOFF = 2.0**-24


def cases(rng: Generator) -> Iterator[Case]:
    yield Case(a=small(rng, 2, 6) / 4, block=64)
    # exp overflows above 89. Some rows lie far above that, some far below, and some span more than it.
    for rows, columns, block, scale in [(5, 32, 64, 0.25), (7, 45, 96, 8), (10, 300, 128, 1 / 64)]:
        offsets = rng.permutation(np.linspace(-1000, 1000, rows, dtype=np.float32).round())
        yield Case(
            a=distinct(rng, rows, columns) * scale + offsets[:, None],
            grid=blocks_for(32 * rows, block),
            block=block,
        )


def softmax(a: np.ndarray) -> np.ndarray:
    powers = np.exp(a.astype(np.float64) - a.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def tolerance(case: Case) -> Tolerance:
    """A term may be rescaled for each column and each of 5 shuffles, and then divided.

    Each time costs an exp (4 roundoffs), a product and a sum. The fast exp adds 2.4 for each unit of its
    argument, up to 88. Results below the smallest normal float32 may be flushed to zero.
    """
    return Tolerance(relative=(6 * (case.a.shape[1] + 6) + 2.4 * 88) * ROUNDOFF, absolute=2.0**-126)


PUZZLE = Puzzle(
    task="Compute the softmax of each row: `out[r] = exp(a[r] - m) / exp(a[r] - m).sum()`, where `m` is "
    "the row's maximum. Each row has one warp, and there may be warps to spare. Rows have any length, "
    "and values as large as ±1,000 and more.",
    reference=softmax,
    cases=cases,
    tolerance=tolerance,
    rules=[
        reads_per_element(2, of="a"),
        global_reads(Limit("2 × ⌈columns ÷ 32⌉", lambda case: 2 * -(-case.a.shape[1] // 32))),
    ],
    hints=[
        "Your `total` is a sum of `exp(x - m)` for an old maximum `m`. What one factor turns it into the "
        "sum for a new maximum?",
        "`merge` rescales both totals to the larger maximum, and adds them. A single element `x` is the "
        "pair `(x, 1)`, so the same function serves the loop over columns and the butterfly.",
        "Each lane merges columns `laneid`, `laneid + 32` and so on, starting from `(LOWEST, 0)`. For "
        "five offsets, fetch both numbers with `shfl_xor_sync` and merge. Then a second loop writes "
        "`math.exp(a[row, col] - top) / total`.",
    ],
)

from pathlib import Path

import numpy as np

from warpwise.course.steps import Step
from warpwise.puzzle import Case, Puzzle, Tolerance, distinct, small, tied
from warpwise.puzzle.rules import global_reads, no_shared_memory, reads_per_element

STEPS = Path(__file__).with_name("steps")
# Puzzle 23's tolerance, for the longest row here, of 60.
TOLERANCE = Tolerance(relative=(6 * (60 + 11) + 2.4 * 88) * 2.0**-24, absolute=2.0**-126)


def scores(rng, *shape):
    """Tame ones, some far above and below what `exp` can take, and some that span more than it."""
    yield tied(rng, *shape)
    for offset in (1000, -1000, -1e12):
        yield tied(rng, *shape) + np.float32(offset)
    yield distinct(rng, *shape) * 32


def pair(a):
    top = a.max(axis=-1)
    return top, np.exp(a.astype(np.float64) - top[..., None]).sum(axis=-1)


def softmax(a):
    top, total = pair(a)
    return np.exp(a.astype(np.float64) - top) / total


def merged(tops, totals):
    total = (totals * np.exp(tops.astype(np.float64) - tops.max())).sum()
    return np.full(32, tops.max()), np.full(32, total)


def short_rows(rng):
    yield Case(a=small(rng, 6) / 4, block=32)
    for size in (1, 17, 32):
        yield from (Case(a=a, block=32) for a in scores(rng, size))


def long_rows(rng):
    yield Case(a=np.float32([[1, 3, 2], [4, 1, 1]]), block=2)
    for columns in (1, 60):
        yield from (Case(a=a, block=4) for a in scores(rng, 4, columns))


def pairs(rng):
    for tops in scores(rng, 32):
        yield Case(tops=tops, totals=small(rng, 32), block=32)


EXERCISES = {
    "warp_softmax": Step(
        Puzzle(
            task="**Your task.** One warp has a row `a` of 1 to 32 scores, which may be as large as ±1,000 "
            "and more. Store `exp(a - m) / exp(a - m).sum()` in `out`, where `m` is the maximum.",
            reference=softmax,
            cases=short_rows,
            output_type=np.float32,
            tolerance=TOLERANCE,
            rules=[no_shared_memory(), global_reads(per_thread=1)],
            hints=[
                "Every lane needs two facts about the whole row. Which tree of puzzle 18 tells every lane?",
                "Use the butterfly twice: first with `max` in place of `+`, and then on the powers.",
                "All 32 lanes run both loops. With `top` from the first, the second adds up "
                "`math.exp(x - top)`. Only the store needs a guard.",
            ],
        ),
        STEPS / "warp_softmax.py",
    ),
    "running_pair": Step(
        Puzzle(
            task="**Your task.** Thread `r` has row `r` of `a` to itself. In one pass, find the row's pair: "
            "its maximum, and the sum of `exp(x - maximum)` over its elements.",
            outputs=("tops", "totals"),
            reference=pair,
            cases=long_rows,
            output_type=np.float32,
            tolerance=TOLERANCE,
            rules=[reads_per_element(1, of="a")],
            hints=[
                "`total` is measured from the old maximum. What must happen to it if `x` is larger?",
                "Find the new maximum first, but keep the old one until you have corrected `total`.",
                "Multiply `total` by `math.exp(top - new_top)`, and add the power of `x`, measured from "
                "`new_top`. Then replace `top`.",
            ],
        ),
        STEPS / "running_pair.py",
    ),
    "warp_pair": Step(
        Puzzle(
            task="**Your task.** Each of 32 lanes has the pair of its own part of one row. Give every lane "
            "the pair of the whole row.",
            outputs=("row_top", "row_total"),
            reference=merged,
            cases=pairs,
            output_type=np.float32,
            tolerance=TOLERANCE,
            rules=[no_shared_memory(), global_reads(per_thread=2)],
            hints=[
                "Two totals can be added only if they are measured from the same maximum. Which one?",
                "A shuffle carries one number, so each round needs two. Fetch both before you change either.",
                "With `new_top` the larger of the two maxima, multiply each total by the `exp` of its own "
                "maximum less `new_top`, and add the two.",
            ],
        ),
        STEPS / "warp_pair.py",
    ),
}

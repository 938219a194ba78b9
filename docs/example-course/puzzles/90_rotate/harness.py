"""What the puzzle asks for, and how an answer is checked. Students get this file."""

import numpy as np

from warpwise.puzzle import Case, Puzzle, blocks_for, distinct, rules, small


def cases(rng):
    yield Case(a=small(rng, 6), grid=2, block=4)  # The first case is drawn, so it is small.
    for size, block in [(1, 32), (70, 32), (256, 64)]:
        yield Case(a=distinct(rng, size), grid=blocks_for(size, block), block=block)


PUZZLE = Puzzle(
    task="Move each element of `a` one place to the right in `out`, and the last to the front, so that "
    "`out = np.roll(a, 1)`. There is a thread for each element, and there may be some over.",
    reference=lambda a: np.roll(a, 1),
    cases=cases,
    rules=[rules.global_reads(per_thread=1), rules.global_writes(per_thread=1)],
    hints=[
        "Where does element 0 go? And where does the last one go?",
        "Which operator turns `a.size` into 0, and leaves every smaller index as it is?",
        "A thread that has an element stores it one place further on, modulo `a.size`.",
    ],
)

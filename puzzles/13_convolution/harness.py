from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, blocks_for, distinct, small, tied, tiny
from warpwise.puzzle.rules import Limit, global_reads, global_writes


def cases(rng: Generator) -> Iterator[Case]:
    yield Case(a=small(rng, 10), weights=small(rng, 5), grid=3, block=4)
    short = [(3, 8), (1, 4), (2, 5), (17, 5), (20, 7)]
    long = [(96, 32), (97, 32), (130, 64), (200, 96), (380, 127), (700, 128)]
    for size, block in short + long:
        yield Case(a=distinct(rng, size), weights=distinct(rng, 5), grid=blocks_for(size, block), block=block)
    yield Case(a=tied(rng, 50), weights=tied(rng, 5), grid=4, block=16)
    yield Case(a=tiny(rng, 11), weights=tiny(rng, 5), grid=2, block=8)


PUZZLE = Puzzle(
    task="Slide five `weights` along `a`: `out[i]` is the sum of `weights[k] * a[i - 2 + k]` for `k` from "
    "0 to 4, where anything outside `a` counts as zero. Blocks of 4 to 128 threads cover `a`, a "
    "thread for each element.",
    reference=lambda a, weights: np.correlate(np.pad(a, 2), weights),
    cases=cases,
    rules=[
        global_reads(per_thread=3, of="a"),
        global_reads(per_block=Limit("threads + 4", lambda case: case.geometry.block_threads + 4), of="a"),
        global_writes(per_thread=1),
    ],
    hints=[
        "A block of 4 threads makes 4 outputs. How many elements of `a` do those need, and which are they?",
        "Block 1 makes outputs 4 to 7, so its `window` has to hold `a[2]` to `a[9]`. That is 8 cells for 4 "
        "threads: how did puzzle 08 share out more elements than threads? And what can stand in for an "
        "element before `a[0]`, without changing a sum?",
        "Loop over `j` in `range(t, cuda.blockDim.x + 2 * RADIUS, cuda.blockDim.x)`. `window[j]` gets "
        "element `i - t - RADIUS + j` of `a`, or 0 if there is none. After a barrier, a thread with "
        "`i < a.size` sums `weights[k] * window[t + k]`.",
    ],
)

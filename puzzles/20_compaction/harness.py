from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, distinct, small, tied, tiny
from warpwise.puzzle.rules import calls, global_reads, global_writes, logarithmic_depth


def cases(rng: Generator) -> Iterator[Case]:
    # Warp 1 keeps three elements, whose places depend on how many warp 0 keeps.
    signs = np.full(36, -1, np.float32)
    signs[[1, 3, 4, 6, 9, 10, 32, 34, 35]] = 1
    yield Case(a=small(rng, 36) * signs, block=64)
    sizes = small(rng, 12)
    signs = rng.permutation(np.float32([1] * 7 + [-1] * 5))
    yield Case(a=sizes * signs, block=32)
    for size, block in [(1, 32), (32, 32), (33, 64), (96, 96), (256, 256)]:  # all are kept
        yield Case(a=abs(distinct(rng, size)), block=block)
    for size, block in [(40, 64), (64, 64)]:  # none is
        yield Case(a=-abs(distinct(rng, size)), block=block)
    for size, block in [(100, 128), (160, 160), (20, 224), (250, 256)]:
        a = distinct(rng, size)
        a[rng.integers(size)] = 0
        yield Case(a=a, block=block)
    yield Case(a=tied(rng, 192), block=192)
    # One warp keeps nothing, and the others only their first or their last lane.
    a = -abs(distinct(rng, 128))
    a[[31, 64, 127]] *= -1
    yield Case(a=a, block=128)
    yield Case(a=tiny(rng, 40), block=64)


def positives(a: np.ndarray) -> tuple[np.ndarray, list[int]]:
    kept = a[a > 0]
    out = np.ma.masked_all(len(a), np.float32)
    out[: len(kept)] = kept
    return out, [len(kept)]


PUZZLE = Puzzle(
    task="Copy the positive elements of `a` to the front of `out`, keeping their order: `a[a > 0]`. Store "
    "how many there are in `count[0]`; the rest of `out` does not matter. You have one block of 1 to "
    "8 whole warps, with at least a thread for each element.",
    reference=positives,
    cases=cases,
    outputs=("out", "count"),
    rules=[
        calls("ballot", "`cuda.ballot_sync`"),
        global_reads(per_thread=1),
        global_writes(per_thread=2),
        logarithmic_depth(),
    ],
    hints=[
        "An element's place in `out` is the number of kept elements before it. Some of those are in its "
        "own warp, and the rest in earlier warps. How can a ballot count the first kind?",
        "With `votes = cuda.ballot_sync(FULL, keep)`, the kept lanes below this one number "
        "`cuda.popc(votes & cuda.lanemask_lt())`. Let lane 0 of each warp store `cuda.popc(votes)` in "
        "`kept[warp]`.",
        "After a barrier, add `kept[w]` for each `w` below your own warp. If you keep your value, write it "
        "at that place. The block's last thread knows the total: its place, plus 1 if it keeps its own.",
    ],
)

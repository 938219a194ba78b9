from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, distinct, tied, tiny
from warpwise.puzzle.rules import global_reads, global_writes, logarithmic_depth


def cases(rng: Generator) -> Iterator[Case]:
    yield Case(a=np.arange(8, dtype=np.float32), b=np.arange(8, dtype=np.float32), size=8, block=8)
    below_a_warp = [(5, 8), (1, 1), (2, 2), (3, 4), (16, 16)]
    whole_warps = [(9, 32), (32, 32), (33, 64), (64, 64), (127, 128), (1, 256), (129, 256), (256, 256)]
    for size, block in below_a_warp + whole_warps:
        yield Case(a=distinct(rng, size), b=distinct(rng, size), size=size, block=block)
    yield Case(a=tied(rng, 200), b=tied(rng, 200), size=200, block=256)
    yield Case(a=tiny(rng, 40), b=tiny(rng, 40), size=40, block=64)
    yield Case(a=np.float32([1, 0, -1]), b=np.float32([2, 3, 2]), size=3, block=4)  # the product is zero


PUZZLE = Puzzle(
    task="Store the dot product of `a` and `b` in `out[0]`, so that `out[0] = a @ b`. You have one block. "
    "Its number of threads is a power of two, at most 256 and at least `size`.",
    reference=lambda a, b: [a @ b],
    cases=cases,
    rules=[global_reads(per_thread=2), global_writes(per_block=1), logarithmic_depth()],
    hints=[
        "Each thread can make one product. Where could the others see it, and what should a thread with "
        "no element put there?",
        "With 8 products in `cache`, 4 threads can each add one from the upper half to one from the "
        "lower. Then 2 threads, then 1. What has to come between the steps?",
        "Start with `stride = cuda.blockDim.x // 2`. While it is above 0, each thread `t` below `stride` "
        "adds `cache[t + stride]` to `cache[t]`, everyone waits at a barrier, and `stride` is halved. "
        "Then thread 0 writes `out[0]`.",
    ],
)

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Call, Puzzle, small
from warpwise.puzzle.rules import crossings, launches, made_on_the_device, rounds_in_a_launch


def anything(rng: Generator, size: int) -> np.ndarray:
    return rng.integers(0, 2**32, size, np.uint32)


def cases(rng: Generator) -> Iterator[Call]:
    yield Call(keys=small(rng, 6).astype(np.uint32))
    for size in (1, 256):
        yield Call(keys=anything(rng, size))
    # Many keys share a digit, and some look like padding, or like negative numbers.
    edges = np.array([0, 1, 255, 256, 2**16, 2**31 - 1, 2**31, 2**32 - 2, 2**32 - 1], np.uint32)
    yield Call(keys=rng.choice(edges, 8193))
    yield Call(keys=anything(rng, 100_000))


PUZZLE = Puzzle(
    task="Write the function `radix_sort(keys)`, and kernels for it. `keys` is a uint32 NumPy array of 1 to "
    "100,000 elements, in which any value may occur, any number of times. Return `np.sort(keys)` as a new "
    "uint32 NumPy array.",
    host_function=True,
    outputs=("result",),
    output_type=np.uint32,
    reference=lambda keys: np.sort(keys),
    cases=cases,
    drawn_case=4,
    rules=[
        crossings("The keys stay on the device between passes: only the result comes to the host.", None),
        rounds_in_a_launch(2048),
        launches(1000),
        made_on_the_device(["keys"]),
    ],
    hints=[
        "In one pass, which keys end up before a given key? Some have a smaller digit. Which of those with "
        "the same digit do?",
        "Give each block one warp and one chunk of the keys. One kernel counts the chunk's digits, as in "
        "puzzle 21, into `table[digit * chunks + chunk]`. After a scan of the table, the entry before that "
        "one is the place of the chunk's first key with that digit.",
        "In the scatter, load those places into shared memory. For each 32 keys in turn: `peers = "
        "cuda.match_any_sync(FULL, digit)`, and `rank = cuda.popc(peers & cuda.lanemask_lt())`. Store the "
        "key at `places[digit] + rank`. Between two barriers, the lane of rank 0 adds `cuda.popc(peers)` "
        "to `places[digit]`. The host swaps the two arrays after each pass.",
    ],
)

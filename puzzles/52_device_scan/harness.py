from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Call, Puzzle, small
from warpwise.puzzle.rules import crossings, launches, made_on_the_device, rounds_in_a_launch

LARGE = 2**24  # Sums of such numbers have more digits than a float32 keeps.


def walk(rng: Generator, size: int) -> np.ndarray:
    """Steps of both signs, whose sums stay well inside an int32."""
    return np.diff(rng.integers(-LARGE, LARGE, size), prepend=0).astype(np.int32)


def cases(rng: Generator) -> Iterator[Call]:
    yield Call(a=small(rng, 6).astype(np.int32))
    for size in (100, 4096):  # Most slips show here, in numbers that are small enough to think about.
        yield Call(a=rng.integers(0, 3, size, np.int32))
    for size in (1, 33, 1024, 1025, 5000, 20_481):
        yield Call(a=walk(rng, size))
    yield Call(a=rng.integers(-999, 3000, 10**6, np.int32))


PUZZLE = Puzzle(
    task="Write the function `device_scan(a)`, and kernels for it. `a` is an int32 NumPy array of 1 to "
    "1,000,000 elements. Return its inclusive sums, `np.cumsum(a)`, as a new int32 NumPy array. They all fit "
    "in an int32.",
    host_function=True,
    outputs=("result",),
    reference=lambda a: np.cumsum(a, dtype=np.int32),
    cases=cases,
    drawn_case=3,
    rules=[
        crossings(
            "`a` crosses once each way: only the result comes to the host, and at most twice its bytes go "
            "to the device, which leaves room for scratch arrays of zeros.",
            scratch=1,
        ),
        rounds_in_a_launch(800),
        launches(64),
        made_on_the_device(["a"]),
    ],
    hints=[
        "Once each block has scanned its own tile, what one number does it still lack? How would you work "
        "those numbers out for all the tiles at once?",
        "Write a helper that scans an array which is already on the device. It launches puzzle 15's kernel, "
        "changed so that each block also writes its total to `sums`. Then `sums` needs scanning, and you "
        "have a helper for that.",
        "In `scan_in_place(a)`: make `sums` with one element for each block, and launch the block scan. If "
        "there is more than one block, call `scan_in_place(sums)`, and then launch a kernel in which each "
        "block `b > 0` adds `sums[b - 1]` to its elements.",
    ],
)

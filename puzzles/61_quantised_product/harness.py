from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, Tolerance, blocks_for, normal, tied, tiny
from warpwise.puzzle.rules import (
    coalesced_in,
    even_work,
    no_shared_memory,
    no_spills,
    only_where,
    reads_per_element,
)

GROUP = 32


def layer(rng: Generator, rows: int, x: np.ndarray, block: int, scales: np.ndarray | None = None) -> Case:
    packed = rng.integers(0, 2**32, (rows, len(x) // 8), np.uint32)
    scales = normal(rng, rows, len(x) // GROUP) if scales is None else scales
    return Case(packed=packed, scales=scales, x=x, grid=blocks_for(32 * rows, block), block=block)


def cases(rng: Generator) -> Iterator[Case]:
    yield layer(rng, 2, tied(rng, 64), 64, scales=np.array([[0.5, 1], [2, 4]], np.float32))
    yield layer(rng, 1, tiny(rng, 32), 32)
    for rows, columns, block in [(5, 256, 128), (3, 288, 64), (18, 2080, 256)]:
        yield layer(rng, rows, normal(rng, columns), block)


def weights(packed: np.ndarray, scales: np.ndarray) -> np.ndarray:
    nibbles = (packed[:, :, None] >> np.arange(0, 32, 4, dtype=np.uint32)) & 15
    return (nibbles.reshape(len(packed), -1) - 8.0) * scales.repeat(GROUP, axis=1)


def tolerance(case: Case) -> Tolerance:
    """A few roundings of the sum of the terms' sizes, with the 8 taken away early or late."""
    sizes = 16 * abs(case.scales) @ abs(case.x).reshape(-1, GROUP).sum(axis=1)
    return Tolerance(absolute=float(4 * 2.0**-24 * sizes.max()))


PUZZLE = Puzzle(
    task="Compute `out = weights @ x`. Each uint32 of `packed` holds 8 weights of a row, the first in its "
    "lowest 4 bits, and `weights[r, c] = (those 4 bits - 8) * scales[r, c // GROUP]`. A row is a whole "
    "number of groups long. A block has whole warps, and the grid has at least a warp for each row.",
    reference=lambda packed, scales, x: weights(packed, scales) @ x,
    cases=cases,
    tolerance=tolerance,
    view="owners",
    rules=[
        reads_per_element(1, of="packed"),
        only_where(lambda case: case.x.size >= 256, coalesced_in("packed", slack=1.5)),
        even_work(of="packed", times=2, spare=4),
        no_shared_memory(),
        no_spills(),
    ],
    hints=[
        "Each word may be read only once. Who should read it, so that neighbouring lanes are at neighbouring "
        "words? Which elements of `x` go with word `w`, and which scale?",
        "This is puzzle 56's warp for each row, with 8 terms in each round. Weight `k` of a word is `(word "
        ">> 4 * k) & 15`. It goes with `x[8 * w + k]`, and the word's scale is `scales[row, 8 * w // "
        "GROUP]`.",
        "Under `if row < rows`, loop `for w in range(cuda.laneid, words, 32)`. Add up `(float32((word >> 4 * "
        "k) & 15) - float32(8)) * x[8 * w + k]` for `k` in `unrolled(8)`, and add that times the scale to "
        "the lane's total. After five shuffles, lane 0 stores it.",
    ],
)

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.layout import Layout
from warpwise.puzzle import Case, Puzzle, distinct
from warpwise.puzzle.rules import by_owner, dealt, loop_rounds, placed_by_layouts

THREADS = Layout((2, 4), (4, 1))
VALUES = Layout((2, 3), (3, 1))
TILER = (4, 12)
RAKED = dealt(TILER, THREADS, patch=VALUES.shape)
BLOCKED = dealt(TILER, THREADS)


def cases(rng: Generator) -> Iterator[Case]:
    thread, value = np.indices((8, 6), np.float32)
    yield Case(labels=10 * thread + value, block=8)
    yield Case(labels=distinct(rng, 8, 6), block=8)


def tiles(labels: np.ndarray) -> list[np.ndarray]:
    """Each cell gets the label of the thread that owns it, and of the value that it is to that thread."""
    raked_values = dealt(TILER, VALUES)
    blocked_values = dealt(TILER, VALUES, patch=THREADS.shape)
    return [labels[RAKED, raked_values], labels[BLOCKED, blocked_values]]


PUZZLE = Puzzle(
    task="8 threads with 6 values each share a 4×12 tile. Above the kernel, derive two thread/value layouts "
    "from `THREADS` and `VALUES`: one from their raked product, and one from their blocked product. In the "
    "kernel, thread `t` stores `labels[t, v]` in the cell that is its value `v`, in `raked` by the first "
    "layout and in `blocked` by the second. In the first case the label is `10 * t + v`, so each cell names "
    "its owner.",
    outputs=("raked", "blocked"),
    reference=tiles,
    cases=cases,
    rules=[
        by_owner(
            "Each cell is written once, by its owner.", raked=lambda case: RAKED, blocked=lambda case: BLOCKED
        ),
        loop_rounds(per_thread=24, why="A thread goes straight to its cells, and does not search for them"),
        placed_by_layouts(THREADS=THREADS, VALUES=VALUES),
    ],
    view="owners",
    hints=[
        "A product takes a cell to its owner. Which way round does a thread need it? And what kind of number "
        "comes out then?",
        "Take the `right_inverse` of each product, and give it the shape (threads, values). Try `show(yours, "
        "tiler=(4, 12))` in a cell of its own. In the kernel, call it with `(t, v)` to get an index.",
        "`RAKED = right_inverse(raked_product(THREADS, VALUES)).with_shape((8, 6))`. The index counts down "
        "the columns, so its cell is `[index % ROWS, index // ROWS]`.",
    ],
)

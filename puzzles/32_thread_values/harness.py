from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.layout import Layout
from warpwise.puzzle import Case, Puzzle, distinct
from warpwise.puzzle.rules import by_owner, dealt, loop_rounds

THREADS = Layout((2, 4), (4, 1))
VALUES = Layout((2, 3), (3, 1))
TILER = (4, 12)


def cases(rng: Generator) -> Iterator[Case]:
    thread, value = np.indices((8, 6), np.float32)
    yield Case(labels=10 * thread + value, block=8, constants={"THREADS": THREADS, "VALUES": VALUES})
    # Only the strides change, so that an answer may type in any size, and take the shapes apart.
    threads_down, values_down = Layout(THREADS.shape), Layout(VALUES.shape)
    for threads, values in (threads_down, VALUES), (THREADS, values_down), (threads_down, values_down):
        yield Case(
            labels=distinct(rng, 8, 6),
            block=8,
            constants={"THREADS": threads, "VALUES": values},
            label=f"now THREADS = {threads} and VALUES = {values}, so derive the cells from them",
        )


def tiles(labels: np.ndarray, THREADS: Layout, VALUES: Layout) -> list[np.ndarray]:
    """Each cell gets the label of the thread that owns it, and of the value that it is to that thread."""
    raked = labels[dealt(TILER, THREADS, patch=VALUES.shape), dealt(TILER, VALUES)]
    blocked = labels[dealt(TILER, THREADS), dealt(TILER, VALUES, patch=THREADS.shape)]
    return [raked, blocked]


PUZZLE = Puzzle(
    task="8 threads with 6 values each share a 4×12 tile. Above the kernel, derive two thread/value layouts "
    "from `THREADS` and `VALUES`: one from their raked product, and one from their blocked product. In the "
    "kernel, thread `t` stores `labels[t, v]` in the cell that is its value `v`, in `raked` by the first "
    "layout and in `blocked` by the second. In the first case the label is `10 * t + v`, so each cell names "
    "its owner. The check also gives `THREADS` and `VALUES` other strides, with the same shapes. Layouts "
    "that you derive from them follow, but arithmetic or strides that you type in do not.",
    outputs=("raked", "blocked"),
    reference=tiles,
    cases=cases,
    rules=[
        by_owner(
            "Each cell is written once, by its owner.",
            raked=lambda case: dealt(TILER, case.constants["THREADS"], patch=VALUES.shape),
            blocked=lambda case: dealt(TILER, case.constants["THREADS"]),
        ),
        loop_rounds(per_thread=24, why="A thread goes straight to its cells, and does not search for them"),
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

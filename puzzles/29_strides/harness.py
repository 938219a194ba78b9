from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.layout import Layout
from warpwise.puzzle import Case, Puzzle, blocks_for, distinct
from warpwise.puzzle.rules import global_reads


def cases(rng: Generator) -> Iterator[Case]:
    yield Case(memory=np.arange(32, dtype=np.float32), rows=4, columns=8, block=(8, 4))
    for rows, columns in [(2, 4), (2, 20), (6, 12), (22, 4), (16, 16), (26, 20), (18, 44)]:
        grid = blocks_for((rows, columns), (8, 8))
        yield Case(memory=distinct(rng, rows * columns), rows=rows, columns=columns, grid=grid, block=(8, 8))


def matrices(memory: np.ndarray, rows: int, columns: int) -> list[np.ndarray]:
    layouts = [
        Layout((rows, columns), (columns, 1)),
        Layout((rows, columns), (1, rows)),
        Layout(((2, rows // 2), (4, columns // 4)), ((4, 2 * columns), (1, 8))),
    ]
    return [memory[layout(*np.indices((rows, columns)))] for layout in layouts]


PUZZLE = Puzzle(
    task="Read the one-dimensional array `memory` as a `rows`×`columns` matrix in three ways, working out "
    "each offset by hand. For `by_rows` it is row-major, and for `by_columns` column-major. For `by_tiles` "
    "it holds whole 2×4 tiles, in the layout `((2, rows/2), (4, columns/4)) : ((4, 2*columns), (1, 8))`. "
    "There is a thread for each cell, and may be some over. In the first case `memory[k]` is `k`, so the "
    "results are the offsets.",
    outputs=("by_rows", "by_columns", "by_tiles"),
    reference=matrices,
    cases=cases,
    rules=[global_reads(per_thread=3)],
    view="tiles",
    hints=[
        "In each layout, how far through `memory` is one step down? And one step to the right?",
        "The first two have the strides `(columns, 1)` and `(1, rows)`. In the third, `row` stands for the "
        "pair `(row % 2, row // 2)`. Which pair does `col` stand for?",
        "Multiply `row % 2`, `row // 2`, `col % 4` and `col // 4` by the four strides, in the order in which "
        "they are written, and add them up.",
    ],
)

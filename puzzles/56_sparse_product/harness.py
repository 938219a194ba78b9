from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Call, Case, Puzzle, Tolerance, normal, small
from warpwise.puzzle.rules import Limit, coalesced_reads, crossings, made_on_the_device, shared_evenly


def matrix(rng: Generator, lengths: Sequence[int] | np.ndarray, width: int) -> Call:
    starts = np.cumsum([0, *lengths]).astype(np.int32)
    rows = [np.sort(rng.choice(width, length, replace=False)) for length in lengths]
    columns = np.concatenate(rows).astype(np.int32)
    label = f"{len(lengths):,}×{width:,} with {starts[-1]:,} values, the longest row {max(lengths):,}"
    values, x = normal(rng, len(columns)), normal(rng, width)
    return Call(values=values, columns=columns, starts=starts, x=x, label=label)


def uneven(rng: Generator, rows: int, longest: int) -> np.ndarray:
    """Half the rows are nearly empty, most others have tens of values, and a few have far more."""
    lengths = np.where(rng.random(rows) < 0.5, rng.integers(0, 4, rows), rng.integers(20, 100, rows))
    lengths[rng.choice(rows, 3, replace=False)] = longest, longest // 2 + 1, longest // 10
    return lengths


def cases(rng: Generator) -> Iterator[Call]:
    columns, starts = np.array([0, 3, 0, 1, 2, 3], np.int32), np.array([0, 2, 2, 6], np.int32)
    yield Call(
        values=small(rng, 6), columns=columns, starts=starts, x=small(rng, 4), label="3×4 with 6 values"
    )
    yield matrix(rng, [1], 1)
    yield matrix(rng, [0, 0, 31, 32, 33, 0, 64, 65, 0], 70)
    yield matrix(rng, rng.integers(0, 4, 1025), 5)
    yield matrix(rng, uneven(rng, 200, 3000), 4000)
    yield matrix(rng, uneven(rng, 5000, 20_000), 30_000)


def row_sums(terms: np.ndarray, starts: np.ndarray) -> np.ndarray:
    rows = len(starts) - 1
    return np.bincount(np.repeat(np.arange(rows), np.diff(starts)), terms, rows)


def product(values: np.ndarray, columns: np.ndarray, starts: np.ndarray, x: np.ndarray) -> np.ndarray:
    return row_sums(values.astype(np.float64) * x[columns], starts)


def tolerance(case: Case) -> Tolerance:
    """The terms have random signs, so a row's roundings add up to a few of the sum of their sizes."""
    sizes = row_sums(abs(case.values * case.x[case.columns]), case.starts)
    return Tolerance(absolute=float(8 * 2.0**-24 * sizes.max()))


PUZZLE = Puzzle(
    task="Write the function `sparse_product(values, columns, starts, x)`, and a kernel for it. The first "
    "three are a matrix in CSR form, with at least one value: `values` is float32, and `columns` and "
    "`starts` are int32. Return the matrix times the float32 vector `x`, as a float32 NumPy array with an "
    "element for each row. A row may be empty, or have tens of thousands of values.",
    host_function=True,
    outputs=("result",),
    reference=product,
    cases=cases,
    gpu_cases=lambda rng: [matrix(rng, uneven(rng, 100_000, 50_000), 100_000)],
    tolerance=tolerance,
    rules=[
        shared_evenly(
            Limit("100 + longest row ÷ 8", lambda case: 100 + int(np.diff(case.starts).max()) // 8)
        ),
        coalesced_reads(
            "values",
            Limit("values ÷ 3 + 2 × rows", lambda case: case.values.size // 3 + 2 * case.starts.size),
        ),
        crossings("Only the result comes to the host.", None),
        made_on_the_device(["values", "x"]),
    ],
    hints=[
        "With a thread for each row, where are neighbouring lanes in `values`, and how long do 31 of them "
        "wait for the one with a long row? Who else could take a row?",
        "Give each row a warp, so the grid needs 32 threads for each row. The lanes go along the row "
        "together, and then add up their totals as in puzzle 18.",
        "`row = cuda.grid(1) // 32`. Loop `for j in range(starts[row] + cuda.laneid, starts[row + 1], 32)`, "
        "adding `values[j] * x[columns[j]]`. After five shuffles, lane 0 stores the total. There are "
        "`starts.size - 1` rows.",
    ],
)

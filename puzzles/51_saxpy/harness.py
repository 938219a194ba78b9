from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Call, Case, Puzzle, Tolerance, normal, small, tied, tiny
from warpwise.puzzle.rules import crossings, launches, made_on_the_device, writes_in_a_launch


def cases(rng: Generator) -> Iterator[Call]:
    x, y = small(rng, 2, 5)
    yield Call(alpha=2.0, x=x, y=y)
    yield Call(alpha=0.0, x=tied(rng, 32), y=tied(rng, 32))
    yield Call(alpha=3.0, x=tiny(rng, 33), y=tiny(rng, 33))
    # Each is one past a size that a grid may have been rounded to, or is too long for some fixed grid.
    for size, alpha in [(1, -1.5), (257, 0.3), (1024, -2.7), (1025, 1.1), (20_001, 0.7), (2**20 + 1, -0.9)]:
        yield Call(alpha=alpha, x=normal(rng, size), y=normal(rng, size))


def tolerance(case: Case) -> Tolerance:
    """For three roundings: of `alpha`, of the product and of the sum."""
    return Tolerance(absolute=float(3 * 2.0**-24 * (abs(case.alpha * case.x) + abs(case.y)).max()))


PUZZLE = Puzzle(
    task="Write the function `saxpy(alpha, x, y)`, and a kernel for it to launch. `alpha` is a number, and "
    "`x` and `y` are float32 NumPy arrays of one length, from 1 up. Return `alpha * x + y` as a new float32 "
    "NumPy array, and leave `x` and `y` as they are.",
    host_function=True,
    outputs=("result",),
    reference=lambda alpha, x, y: alpha * x.astype(np.float64) + y,
    cases=cases,
    gpu_cases=lambda rng: [Call(alpha=0.3, x=normal(rng, 2**24 + 1), y=normal(rng, 2**24 + 1))],
    tolerance=tolerance,
    rules=[
        crossings("Each array crosses once: `x` and `y` to the device, and the result to the host."),
        writes_in_a_launch(8),
        launches(16),
        made_on_the_device(["x", "y"]),
    ],
    hints=[
        "Which arrays does the kernel need on the device, and which of those have values that matter before "
        "it runs? How many blocks of 256 threads do 257 elements need?",
        "`cuda.to_device` copies `x` and `y` in, and `cuda.device_array_like` makes room for the result. The "
        "kernel is puzzle 06's, with a guard. Round the number of blocks up.",
        "`blocks = (x.size + 255) // 256`. Launch `kernel[blocks, 256](out, np.float32(alpha), x_device, "
        "y_device)`, and return `out.copy_to_host()`.",
    ],
)

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Call, Case, Puzzle, Tolerance, normal, small, tiny
from warpwise.puzzle.rules import crossings, made_on_the_device, reads_per_unit, rounds_in_a_launch

RATE = 0.2


def cases(rng: Generator) -> Iterator[Call]:
    yield Call(plate=5 * small(rng, 3, 4), steps=1)
    yield Call(plate=tiny(rng, 5, 4), steps=2)
    for shape, steps in [((4, 4), 0), ((1, 1), 1), ((2, 40), 2), ((32, 32), 3), ((49, 70), 4)]:
        yield Call(plate=normal(rng, *shape), steps=steps)
    for shape, steps in [((97, 33), 25), ((1500, 9), 2), ((301, 514), 5)]:
        yield Call(plate=normal(rng, *shape), steps=steps)


def heat(plate: np.ndarray, steps: int) -> np.ndarray:
    plate = plate.astype(np.float64)
    for _ in range(steps):
        around = plate[:-2, 1:-1] + plate[2:, 1:-1] + plate[1:-1, :-2] + plate[1:-1, 2:]
        plate[1:-1, 1:-1] += RATE * (around - 4 * plate[1:-1, 1:-1])
    return plate


def tolerance(case: Case) -> Tolerance:
    """A step is an average, so it magnifies no error, and adds at most 8 roundings of its own."""
    return Tolerance(absolute=float(8 * case.steps * 2.0**-24 * abs(case.plate).max()))


def updates(case: Case) -> int:
    """A small plate is mostly edge, and over a few steps a copy at the start would count for much."""
    return case.plate.size * case.steps if min(case.plate.shape) > 32 and case.steps > 3 else 0


PUZZLE = Puzzle(
    task="Write the function `heat(plate, steps)`, and a kernel for it. `plate` is a 2D float32 NumPy array "
    "of any shape from 1×1 up. In each step, all at once, every inner cell gains `RATE * (up + down + left + "
    "right - 4 * itself)`, and the cells on the edge keep their values. Return the plate after `steps` "
    "steps, which may be 0, as a new float32 NumPy array.",
    host_function=True,
    outputs=("result",),
    reference=heat,
    cases=cases,
    drawn_case=7,
    gpu_cases=lambda rng: [Call(plate=normal(rng, 2000, 3000), steps=20)],
    tolerance=tolerance,
    rules=[
        crossings("One copy each way: the plate goes to the device once, and the result comes back once."),
        reads_per_unit(2.5, "cell and step", updates),
        rounds_in_a_launch(1024),
        made_on_the_device(["plate"]),
    ],
    hints=[
        "A cell needs its neighbours' values from before the step, and they may belong to another block. "
        "What makes all the blocks wait for each other, and where can the new values go meanwhile?",
        "Launch once for each step, from `old` into `new`, and swap the two names. A block of 16×16 needs a "
        "shared tile of 18×18, so some threads load more than one cell. The kernel must write the edge too.",
        "With `SIDE = 16`, fill the tile in two loops: `for r in range(y, SIDE + 2, SIDE)`, and the same for "
        "`c` from `x`. `tile[r, c]` is `old[row - y - 1 + r, col - x - 1 + c]`, if that exists. After a "
        "barrier, a thread's own cell is `tile[y + 1, x + 1]`. After the last swap, the result is in `old`.",
    ],
)

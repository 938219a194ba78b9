from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, Tolerance, normal, small
from warpwise.puzzle.rules import (
    Limit,
    coalesced_in,
    global_atomics,
    only_where,
    reads_per_element,
    written_once,
)

EPSILON = 1e-5


def cases(rng: Generator) -> Iterator[Case]:
    yield Case(grad=small(rng, 3, 8), a=small(rng, 3, 8), weight=small(rng, 8), grid=2, block=32)
    # Each has a mean and a spread. Where the spread is tiny, `EPSILON` is most of the divisor.
    for rows, columns, mean, spread, grid, block in [
        (2, 4, 1, 1, 3, 32),
        (3, 132, 0, 1e-3, 1, 32),
        (2, 40, 2.5, 0, 2, 64),
        (5, 256, 3, 1, 2, 32),
        (7, 300, 200, 1, 3, 96),
        (3, 4096, -1, 2, 2, 512),
    ]:
        a = rng.normal(mean, spread, (rows, columns)).astype(np.float32)
        grad = normal(rng, rows, columns) + np.float32(0.5)
        yield Case(grad=grad, a=a, weight=normal(rng, columns) + np.float32(1), grid=grid, block=block)


def normalised(a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centred = a - a.mean(axis=1, keepdims=True, dtype=np.float64)
    scale = 1 / np.sqrt((centred**2).mean(axis=1, keepdims=True) + EPSILON)
    return centred * scale, scale


def layer_norm_backward(grad: np.ndarray, a: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, ...]:
    x, scale = normalised(a)
    g = grad * weight.astype(np.float64)
    a_grad = scale * (g - g.mean(axis=1, keepdims=True) - x * (g * x).mean(axis=1, keepdims=True))
    return a_grad, (grad * x).sum(axis=0), grad.sum(axis=0, dtype=np.float64)


def tolerance(case: Case) -> Tolerance:
    """The mean is off by a few roundings of the largest element, and so `x` by that times the scale.

    That error reaches `a_grad` times the scale again, and `weight_grad` once for each row.
    """
    scale = 1 / np.sqrt(case.a.var(axis=1).min() + EPSILON)
    x_error = 8 * 2.0**-24 * max(abs(case.a).max() * scale, 1) if case.a.var(axis=1).any() else 8 * 2.0**-24
    largest = abs(case.grad).max() * max(scale * abs(case.weight).max(), np.sqrt(len(case.a)))
    return Tolerance(absolute=float(x_error * largest))


PUZZLE = Puzzle(
    task="`grad` is the gradient of puzzle 48's `out`. Find the gradients of its inputs, by the lesson's "
    "formulas: `a_grad`, and `weight_grad` and `bias_grad`, which start at zero. A block has 1 to 16 whole "
    "warps, and takes any number of rows. A row's length is a multiple of 4, and at most `OWN` for each "
    "thread. Its mean may be hundreds of times its spread, and its variance may be zero.",
    reference=layer_norm_backward,
    cases=cases,
    outputs=("a_grad", "weight_grad", "bias_grad"),
    zeroed=("weight_grad", "bias_grad"),
    tolerance=tolerance,
    view="owners",
    rules=[
        reads_per_element(1, of="a"),
        reads_per_element(1, of="grad"),
        written_once("a_grad"),
        global_atomics(per_block=Limit("2 × columns", lambda case: 2 * case.weight.size)),
        only_where(lambda case: case.weight.size >= 256, coalesced_in("a", "grad", "a_grad", slack=1.5)),
    ],
    hints=[
        "Which of the lesson's sums run along a row, and which down the columns? The first kind needs the "
        "other threads of the block. Who else adds to the second?",
        "There are four calls of `block_total`, with `partial[0]` to `partial[3]`: the mean, the variance, "
        "the mean of `g` and the mean of `g * x`. Keep `x[k]` at zero beyond the end of the row. "
        "`weight_sum` and `bias_sum` need `grad` before it is multiplied by `weight`.",
        "Once `x` is normalised: `weight_sum[k] += g[k] * x[k]` and `bias_sum[k] += g[k]`; then multiply "
        "`g[k]` by `w[k]`, and add up `g[k]` and `g[k] * x[k]`. Store `scale * (g[k] - g_mean - x[k] * "
        "gx_mean)`. After the loop over the rows, add each column's two sums with `cuda.atomic.add`.",
    ],
)

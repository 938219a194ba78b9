import functools
from typing import Any

import numpy as np

from warpwise.puzzle import SAMPLED, Benchmark, Case, Tolerance, harness_of, multiprocessors, normal

SHAPE = ROWS, COLUMNS = 32768, 4096
PUZZLE = harness_of(__file__)["PUZZLE"]
PIECE = 1024  # rows, so that the reference's float64 arrays stay small


def reference(case: Case, rows: slice) -> tuple[np.ndarray, ...]:
    sums = np.zeros((2, COLUMNS))
    for first in range(0, ROWS, PIECE):
        piece = slice(first, first + PIECE)
        sums += PUZZLE.reference(case.grad[piece], case.a[piece], case.weight)[1:]
    return PUZZLE.reference(case.grad[rows], case.a[rows], case.weight)[0], *sums


@functools.cache
def saved_by_forward(torch: Any, a: Any, weight: Any) -> tuple[Any, Any]:
    """PyTorch keeps each row's mean and scale, so working them out is not timed."""
    return torch.native_layer_norm(a, (COLUMNS,), weight, weight, 1e-5)[1:]


def torch_backward(torch: Any, *tensors: Any) -> Any:
    *_, bias, grad, a, weight = tensors
    mean, scale = saved_by_forward(torch, a, weight)
    return torch.ops.aten.native_layer_norm_backward(
        grad, a, (COLUMNS,), mean, scale, weight, bias, [True] * 3
    )


BENCHMARKS = [
    Benchmark(
        work="32768×4096",
        case=lambda rng: Case(
            grad=normal(rng, *SHAPE),
            a=normal(rng, *SHAPE),
            weight=normal(rng, COLUMNS),
            grid=2 * multiprocessors(),
            block=512,
        ),
        shape=[SHAPE, (COLUMNS,), (COLUMNS,)],
        reference=reference,
        every=SAMPLED,
        tolerance=Tolerance(relative=1e-4, absolute=2e-3),  # a column's sum has 32,768 terms
        libraries={"torch layer_norm backward": torch_backward},
        nbytes=12 * ROWS * COLUMNS,
        flops=0,
    )
]

from typing import Any

import numpy as np

from warpwise.puzzle import SAMPLED, Benchmark, Case, harness_of, normal

SHAPE = ROWS, WORDS = 8192, 32768
HARNESS = harness_of(__file__)
PUZZLE = HARNESS["PUZZLE"]


def reference(case: Case, rows: slice) -> tuple[np.ndarray, np.ndarray]:
    logits = (case.logits[rows].astype(np.uint32) << 16).view(np.float32)
    return PUZZLE.reference(logits.astype(np.float64), case.targets[rows])


def torch_both_passes(torch: Any, loss: Any, grad: Any, logits: Any, targets: Any) -> Any:
    """Its gradient is bfloat16, so it has half as many bytes to store."""
    logits = logits.view(torch.bfloat16).requires_grad_()
    total = torch.nn.functional.cross_entropy(logits, targets.long(), reduction="sum")
    return torch.autograd.grad(total, logits)


BENCHMARKS = [
    Benchmark(
        work="bfloat16, 8192×32768",
        case=lambda rng: HARNESS["batch"](normal(rng, *SHAPE), rng.integers(WORDS, size=ROWS), 256),
        shape=[(ROWS,), SHAPE],
        reference=reference,
        every=SAMPLED,
        tolerance=PUZZLE.tolerance,
        libraries={"torch cross_entropy and backward": torch_both_passes},
        nbytes=6 * ROWS * WORDS,
        flops=0,
    )
]

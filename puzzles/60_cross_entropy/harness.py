from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, Tolerance, small
from warpwise.puzzle.rules import coalesced_in, even_work, only_where, passes, written_once


def batch(logits: np.ndarray, targets: np.ndarray | list[int], block: int) -> Case:
    bits = np.asarray(logits, np.float32).view(np.uint16)[:, 1::2].copy()  # the top half of each
    targets = np.asarray(targets, np.int32)
    return Case(logits=bits, targets=targets, formats={"logits": "bf16"}, grid=len(bits), block=block)


def cases(rng: Generator) -> Iterator[Case]:
    yield batch(small(rng, 2, 8) / 4, [7, 1], 32)
    yield batch(np.full((2, 8), [[-7.0], [300.0]]), [0, 3], 32)
    # `exp` of these overflows or vanishes, and so does the probability of the last row's target.
    far = rng.normal(0, 3, (3, 76)) + np.array([[200], [-200], [0]])
    far[2, 5] = -150
    yield batch(far, [0, 75, 5], 64)
    yield batch(np.zeros((2, 1000)), [999, 31], 32)  # in bfloat16, a sum of ones stops at 256
    yield batch(np.linspace(-20, 20, 2 * 1544).reshape(2, 1544) * [[1], [-1]], [1543, 100], 96)
    yield batch(rng.normal(0, 2, (3, 9004)), rng.integers(9004, size=3), 1024)


def cross_entropy(logits: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = np.arange(len(logits))
    shifted = logits - logits.max(axis=1, keepdims=True)
    total = np.exp(shifted).sum(axis=1, keepdims=True)
    grad = np.exp(shifted) / total
    grad[rows, targets] -= 1
    return np.log(total[:, 0]) - shifted[rows, targets], grad


PUZZLE = Puzzle(
    task="Each row of `logits` has a score for every word, as the bits of a bfloat16 in a uint16, and the "
    "int32 `targets[row]` is the right word. With `p` the softmax of the row, store `-log(p[target])` in "
    "`loss[row]`, and `p` in `grad[row]`, less 1 at the target. Both are float32. Each row has a block of 1 "
    "to 32 whole warps, and its length is a multiple of 4. The logits are finite, but may be in the "
    "hundreds.",
    reference=cross_entropy,
    cases=cases,
    outputs=("loss", "grad"),
    # The rounding of `exp` grows with its argument, and `p - 1` keeps the absolute error of `p`.
    tolerance=Tolerance(relative=2e-5, absolute=5e-7),
    view="owners",
    rules=[
        passes(2, over="logits"),
        even_work(of="logits", times=2, spare=24),
        written_once("grad"),
        only_where(lambda case: case.logits.shape[1] >= 256, coalesced_in("logits", "grad", slack=1.5)),
    ],
    hints=[
        "The rule lets you read each logit twice. Which two numbers about the row does the gradient need, "
        "and how did puzzle 23 get both in one pass?",
        "Keep a running pair over this thread's logits, starting from `LOWEST` and 0, and merge with "
        "`block_pair`. Then go over the same logits again. The loss can be written in `top`, `total` and the "
        "target's logit alone, with no probability in it.",
        "In `for at in range(first, words, stride)`, take `four = load_four(logits[row], at)`. For each "
        "`x` in it, `new_top = max(top, x)` and `total = total * exp(top - new_top) + exp(x - new_top)`. In "
        "the second pass, store `exp(x - top) / total`, less 1 at the target, with `st_global_v4`. One "
        "thread stores the loss, `log(total) + (top - widen(logits[row, target]))`.",
    ],
)

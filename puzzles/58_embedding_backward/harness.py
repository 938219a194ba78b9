from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, small, tied, tiny
from warpwise.puzzle.rules import coalesced_in, even_work, only_where, reads_per_element


def quarters(rng: Generator, *shape: int) -> np.ndarray:
    """Their sums are exact, in whatever order the atomics land."""
    return (rng.integers(-99, 100, shape) / 4).astype(np.float32)


def text(rng: Generator, words: int, positions: int, features: int, grid: int, block: int) -> Case:
    """As in real text, a few tokens are far commoner than the rest."""
    chances = rng.permutation(1 / np.arange(1, words + 1))
    tokens = rng.choice(words, positions, p=chances / chances.sum()).astype(np.int32)
    table_grad, grad = quarters(rng, words, features), quarters(rng, positions, features)
    return Case(table_grad=table_grad, grad=grad, tokens=tokens, grid=grid, block=block)


def cases(rng: Generator) -> Iterator[Case]:
    zeros, tokens = np.zeros((3, 2), np.float32), np.array([2, 0, 2], np.int32)
    yield Case(table_grad=zeros, grad=small(rng, 3, 2), tokens=tokens, grid=3, block=2)
    yield Case(table_grad=zeros, grad=tiny(rng, 3, 2), tokens=tokens, grid=5, block=3)
    same = np.zeros(20, np.int32)
    yield Case(table_grad=tied(rng, 1, 33), grad=tied(rng, 20, 33), tokens=same, grid=20, block=32)
    yield text(rng, 5, 1, 1, grid=1, block=32)
    yield text(rng, 50, 70, 64, grid=8, block=64)
    yield text(rng, 20, 101, 200, grid=7, block=96)


def embedding_backward(table_grad: np.ndarray, grad: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    np.add.at(table_grad, tokens, grad)
    return table_grad


PUZZLE = Puzzle(
    task="Row `p` of `grad` is the gradient at position `p` of a text, where the int32 `tokens[p]` picked a "
    "row of the table. Add each to that row of `table_grad`, which may hold earlier gradients already: "
    "`np.add.at(table_grad, tokens, grad)`. Tokens repeat. There may be fewer blocks than positions, and a "
    "block may have fewer threads than a row has elements, or more.",
    reference=embedding_backward,
    cases=cases,
    gpu_cases=lambda rng: [text(rng, 8192, 16384, 768, grid=4096, block=256)],
    outputs=(),
    in_place=("table_grad",),
    rules=[
        only_where(lambda case: case.grad.shape[1] >= 64, coalesced_in("grad", "table_grad", slack=1.5)),
        reads_per_element(1, of="grad"),
        even_work(of="grad", times=2, spare=8),
    ],
    hints=[
        "Two positions have the same token, and belong to different blocks. What happens if both use `+=`? "
        "And which way should neighbouring lanes lie: along a row, or down the positions?",
        "Two loops that stride: the blocks over the positions, and a block's threads over the features.",
        "`for position in range(cuda.blockIdx.x, positions, cuda.gridDim.x)`, and inside it `for c in "
        "range(cuda.threadIdx.x, features, cuda.blockDim.x)`, with `cuda.atomic.add(table_grad, "
        "(tokens[position], c), grad[position, c])`.",
    ],
)

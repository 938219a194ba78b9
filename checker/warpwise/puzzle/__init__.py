"""All that it takes to write a puzzle, or to test a kernel. See `docs/writing-a-puzzle.md`."""

from warpwise.gpu.fit import card_has_room, multiprocessors
from warpwise.puzzle import rules
from warpwise.puzzle.case import Call, Case, Tolerance
from warpwise.puzzle.definition import SAMPLED, Benchmark, Puzzle, harness_of
from warpwise.puzzle.inputs import blocks_for, distinct, normal, per_group, small, tied, tiny
from warpwise.puzzle.products import (
    multiply_adds,
    operand,
    product,
    product_benchmark,
    product_case,
    square_benchmark,
)

__all__ = ["Call", "Case", "Puzzle", "Tolerance", "rules"]
__all__ += ["blocks_for", "distinct", "normal", "per_group", "small", "tied", "tiny"]  # for cases, references
__all__ += ["multiply_adds", "operand", "product", "product_case"]  # for tensor cores
__all__ += ["card_has_room", "multiprocessors"]  # for cases that run on a card
__all__ += ["SAMPLED", "Benchmark", "harness_of", "product_benchmark", "square_benchmark"]  # for a `bench.py`

import numpy as np

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.puzzle import SAMPLED, blocks_for, product


def operands(a, b):
    """Puzzle 28 takes float32, and `b` with K down its columns."""
    return {"a": a, "b": b, "wide_a": a.astype(np.float32), "turned_b": b.T.astype(np.float32, order="C")}


def declare(small):
    side = 40 if small else 4096
    shape = side, side
    grid = blocks_for(shape, (32, 32))
    return Comparison(
        chapter=6,
        puzzle=39,
        work=f"Multiplying {side}×{side} matrices, in tiles of 32×32",
        introduction="""
            What have the tensor cores gained? Puzzle 28 also gives a block a 32×32 tile of `out`, so here
            it is beside this kernel.
        """,
        ways=[
            Way("float32, on the cores (puzzle 28)", Call(28, "out wide_a turned_b", grid, (8, 8))),
            Way("float16, on the tensor cores (puzzle 39)", Call(39, "out a b", grid, 128)),
        ],
        counts=["instructions"],
        conclusion="""
            That is a gain, but far less than the tensor cores could give. They finish their products at
            once, and then stand idle: nearly all of this kernel's instructions work out addresses and copy
            tiles. From here on, the work is to keep them fed.
        """,
        inputs=lambda values: operands(values(shape, np.float16), values(shape, np.float16)),
        outputs={"out": (shape, np.float32)},
        reference=lambda given, rows: product(given["a"][rows], given["b"]),
        every=1 if small else SAMPLED,
        nbytes=8 * side**2,
        flops=2 * side**3,
        tensor_cores=True,
    )

import numpy as np

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.puzzle import SAMPLED, blocks_for, product

STAGES, DEPTH = 3, 64


def pipelined(shape, down, across, warps_down, warps_across):
    rows, columns = 16 * down * warps_down, 8 * across * warps_across
    shares = {"DOWN": down, "ACROSS": across, "WARPS_DOWN": warps_down, "WARPS_ACROSS": warps_across}
    return Call(
        40,
        "out a b",
        grid=blocks_for(shape, (columns, rows)),
        block=32 * warps_down * warps_across,
        constants={**shares, "DEPTH": DEPTH, "STAGES": STAGES, "PENDING": STAGES - 2},
        shared_bytes=2 * STAGES * (rows + columns) * DEPTH,
    )


def declare(small):
    side = 72 if small else 4096
    shape = side, side
    return Comparison(
        chapter=6,
        puzzle=40,
        work=f"Multiplying {side}×{side} float16 matrices",
        introduction="""
            The second way below is this puzzle's solution with the small tiles of puzzle 39, and the third
            has its full size.
        """,
        ways=[
            Way("32×32 tiles (puzzle 39)", Call(39, "out a b", blocks_for(shape, (32, 32)), 128)),
            Way("32×32 tiles, in a ring", pipelined(shape, 1, 2, 2, 2)),
            Way("128×256 tiles, in a ring (puzzle 40)", pipelined(shape, 4, 8, 2, 4)),
        ],
        counts=["L2 bytes"],
        conclusion="""
            The second way has the ring, and it also works out the addresses of its copies in far fewer
            instructions. But with small tiles, each fragment that is loaded feeds only a product or two, so
            shared memory is the limit. The same rows also come from the L2 cache again and again. Large tiles
            cure both. They leave room for only one block on an SM, with no other to run while it waits, and
            that is why they need the ring.
        """,
        inputs=lambda values: {"a": values(shape, np.float16), "b": values(shape, np.float16)},
        outputs={"out": (shape, np.float16)},
        reference=lambda given, rows: product(given["a"][rows], given["b"]).astype(np.float16),
        every=1 if small else SAMPLED,
        nbytes=6 * side**2,
        flops=2 * side**3,
        tensor_cores=True,
    )

import numpy as np

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.hardware import H100_MULTIPROCESSORS
from warpwise.puzzle import SAMPLED, product

MAPS = {"out": ((16, 64), 128), "a": ((128, 64), 128), "b": ((256, 64), 128)}
SHARED_BYTES = 2 * (4 * (128 + 256) * 64 + 16 * 16 * 64)  # four stages, and two pieces for each warp


def declare(small):
    m, n, k = (136, 264, 64) if small else (2048, 32768, 2048)
    launch = "out a b m n k", 2 if small else H100_MULTIPROCESSORS, 384
    return Comparison(
        chapter=8,
        puzzle=49,
        work=f"Multiplying {m:,}×{k:,} by {k:,}×{n:,}, in float16",
        introduction="""
            Does the order of the tiles matter? Here is the solution twice, once with `BAND = 1`, which takes
            the tiles row by row. This time `b` is far larger than the L2 cache, and `a` is small, so row by
            row the kernel fetches `b` 16 times, and in bands once.
        """,
        ways=[
            Way("tiles row by row", Call(49, *launch, {"BAND": 1}, SHARED_BYTES, MAPS)),
            Way("tiles in bands (puzzle 49)", Call(49, *launch, {}, SHARED_BYTES, MAPS)),
        ],
        conclusion="""
            Both ways make the same copies and the same products. Row by row, the tiles that are under way
            together each need a different part of `b`, so all of it comes from DRAM again for each row of
            tiles. In a band they share their parts, and the L2 cache serves all but the first to ask. A
            profile cannot tell the two apart, and gives both the same estimate and limit, which fit neither.
            So some things still have to be timed on a card.
        """,
        blind_spot="""
            The estimates miss the difference, since a profile takes TMA's tiles to come in the best order.
        """,
        inputs=lambda values: {
            "a": values((m, k), np.float16),
            "b": values((n, k), np.float16),
            "m": m,
            "n": n,
            "k": k,
        },
        outputs={"out": ((m, n), np.float16)},
        reference=lambda given, rows: product(given["a"][rows], given["b"]).astype(np.float16),
        every=1 if small else SAMPLED,
        nbytes=2 * (m * k + n * k + m * n),
        flops=2 * m * n * k,
        tensor_cores=True,
    )

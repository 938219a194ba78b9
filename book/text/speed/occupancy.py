import numpy as np

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.hardware import H100_MULTIPROCESSORS, WARP

WARPS = 4  # in a block


def declare(small):
    size = 5000 if small else 10**8
    sms = 1 if small else H100_MULTIPROCESSORS
    return Comparison(
        chapter=4,
        puzzle=None,
        work=f"Adding two arrays of {size:,} floats",
        introduction="""
            What is occupancy worth? Here the solution of puzzle 08 adds two arrays, with four different
            launches. Its grid is kept so small that each SM gets only so many warps.
        """,
        ways=[
            Way(f"{warps} warps on each SM", Call(8, "out a b", sms * warps // WARPS, WARPS * WARP))
            for warps in (4, 16, 32, 64)
        ],
        counts=["occupancy"],
        conclusion="""
            With few warps, the time is all latency, and it falls almost in step as warps are added. Once
            there are enough loads on their way to keep DRAM busy, more warps add little. So occupancy is no
            goal in itself: a kernel needs only enough to hide its waiting.
        """,
        inputs=lambda values: {"a": values(size, np.float32), "b": values(size, np.float32)},
        outputs={"out": (size, np.float32)},
        reference=lambda given, rows: given["a"] + given["b"],
        nbytes=12 * size,
        flops=size,
    )

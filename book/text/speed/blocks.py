import numpy as np

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.hardware import H100_MULTIPROCESSORS


def declare(small):
    size = 1500 if small else 10**7
    blocks = 3 if small else 2 * H100_MULTIPROCESSORS  # an SM has room for two such blocks
    return Comparison(
        chapter=1,
        puzzle=8,
        work=f"Adding two arrays of {size:,} floats",
        introduction="""
            How much does the launch matter? Here the solution adds two long arrays, with three different
            launches. You need no GPU to see. The next cell **profiles** each launch: it simulates a sample of
            the threads, and works out an **estimate** of the time on an H100. Below each estimate is the time
            that a real H100 took. Most estimates are near it, but some are out by a factor of two, as the
            first one here is. A millisecond (ms) is a thousandth of a second.
        """,
        ways=[
            Way("one thread", Call(8, "out a b", 1, 1)),
            Way("one block of 1,024 threads", Call(8, "out a b", 1, 1024)),
            Way(f"{blocks} blocks of 1,024 threads", Call(8, "out a b", blocks, 1024)),
        ],
        counts=["SMs"],
        conclusion="""
            One thread of a GPU is far slower than a CPU, since it spends nearly all its time waiting for
            memory. A block's threads wait at the same time, and so get much more done. But a block runs on
            one SM, and leaves all the others idle. Only a grid of many blocks uses the whole card, and then
            global memory can go no faster.
        """,
        inputs=lambda values: {"a": values(size, np.float32), "b": values(size, np.float32)},
        outputs={"out": (size, np.float32)},
        reference=lambda given, rows: given["a"] + given["b"],
        nbytes=12 * size,
        flops=size,
    )

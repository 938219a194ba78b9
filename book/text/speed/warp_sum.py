import numpy as np
from numba import cuda, float32

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.puzzle import blocks_for, per_group

THREADS = 256


@cuda.jit
def shared_tree(totals, others, a):
    cache = cuda.shared.array(256, float32)
    t, i, lane = cuda.threadIdx.x, cuda.grid(1), cuda.laneid
    value = a[i] if i < a.size else float32(0)
    cache[t] = value
    cuda.syncthreads()
    for stride in (16, 8, 4, 2, 1):
        if lane < stride:
            cache[t] += cache[t + stride]
        cuda.syncthreads()
    if i < a.size:
        others[i] = cache[t - lane] - value
        if lane == 0:
            totals[i // 32] = cache[t]


def sums(a):
    totals = per_group(a, 32).sum(axis=1)
    return {"totals": totals, "others": totals.repeat(32)[: a.size] - a}


def declare(small):
    size = 300 if small else 10**8
    launch = "totals others a", blocks_for(size, THREADS), THREADS
    return Comparison(
        chapter=3,
        puzzle=18,
        work=f"Summing {size:,} floats, 32 to a warp",
        introduction="""
            The same results can be had without shuffles, from a tree in shared memory for each warp. This
            is for blocks of up to 256 threads:
        """,
        listed=[shared_tree],
        ways=[
            Way("a tree in shared memory", Call(shared_tree, *launch)),
            Way("two trees of shuffles (puzzle 18)", Call(18, *launch)),
        ],
        counts=["instructions"],
        conclusion="""
            The solution climbs two trees where this kernel climbs one, and is still the faster. A step in
            shared memory is a test, two loads, a sum, a store and a barrier. With a shuffle it is the shuffle
            and the sum. The gain is no larger because both kernels must also read and write every element.
            Issuing the solution's instructions still takes nearly as long as moving its bytes, and two limits
            that are so close hold each other up.
        """,
        inputs=lambda values: {"a": values(size, np.float32)},
        outputs={"totals": (blocks_for(size, 32), np.float32), "others": (size, np.float32)},
        reference=lambda given, rows: sums(given["a"]),
        nbytes=8 * size + 4 * blocks_for(size, 32),
        flops=2 * size,
    )

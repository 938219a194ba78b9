"""Puzzle 46 wgmma_pipeline

Compute `out = a @ b.T`, where `a` is 64×`size` and `b` is n×`size`. Both are tensor maps, whose
boxes are tiles in the formats `A` and `B`. Threads 0 to 127 are the consumer, and the fifth warp is
the producer. The launch gives `ring` room for `STAGES` stages, which is two or more, each a tile of
A and then a tile of B. Write both loops.

- The whole product comes from `wgmma`.
- A group stays in flight: until the last product has started, no wait leaves the tensor cores idle.
- The producer keeps the ring full: a warp that has multiplied leaves the loads to others.

Check it with: warpwise check 46
"""

from numba import cuda, float32, uint64
from numba.types import float16

from warpwise import ptx

CONSUMERS = 128
# The check sets these four for each case.
STAGES = 3
A = ptx.TileFormat(64, 16, swizzle=32)
B = ptx.TileFormat(8, 16, swizzle=32)
MMA = ptx.Wgmma(8)


@cuda.jit
def wgmma_pipeline_kernel(out, a, b, size):
    ring = cuda.shared.array(0, float16, alignment=1024)
    full = cuda.shared.array(STAGES, uint64)
    empty = cuda.shared.array(STAGES, uint64)
    total = cuda.local.array(MMA.d_values, float32)
    t = cuda.threadIdx.x
    turns = (size + A.depth - 1) // A.depth
    if t < STAGES:
        ptx.mbarrier_init(full, t, 1)
        ptx.mbarrier_init(empty, t, CONSUMERS)
    cuda.syncthreads()

    if t == CONSUMERS:
        # Your code here (about 7 lines): the producer fills a stage for each turn.
        pass
    elif t < CONSUMERS:
        # Your code here (about 14 lines): the consumer leaves the product in total.
        for v in ptx.unrolled(MMA.d_values):
            out[MMA.d_position(t, v)] = total[v]

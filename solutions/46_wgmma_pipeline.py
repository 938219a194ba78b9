"""
A stage's two mbarriers each end one phase on every lap, so the lap's parity says which phase to wait for. The
producer waits for the lap before its own, which on new barriers lets it fill the whole ring at once. After
`wgmma_wait_group(1)` this turn's group may still be running but the one before is over, so that is the
stage to hand back. The last box may reach past the end of K, and its zeros add nothing.

The usual mistake is to hand back the stage that was just used, which TMA then overwrites under the product.
Waiting for 0 groups would make that right, but the tensor cores would stand idle between turns.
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
        # gap: the producer fills a stage for each turn
        for turn in range(turns):
            stage, lap = turn % STAGES, turn // STAGES
            start = stage * (A.size + B.size)
            ptx.mbarrier_wait(empty, stage, (lap + 1) % 2)
            ptx.mbarrier_arrive_expect_tx(full, stage, A.nbytes + B.nbytes)
            ptx.tma_load(ring, start, a, (0, turn * A.depth), full, stage)
            ptx.tma_load(ring, start + A.size, b, (0, turn * A.depth), full, stage)
        # end gap
    elif t < CONSUMERS:
        # gap: the consumer leaves the product in total
        for turn in range(turns):
            stage, lap = turn % STAGES, turn // STAGES
            start = stage * (A.size + B.size)
            ptx.mbarrier_wait(full, stage, lap % 2)
            ptx.wgmma_fence()
            for step in ptx.unrolled(A.steps):
                a_descriptor = A.descriptor(ring, step, start)
                b_descriptor = B.descriptor(ring, step, start + A.size)
                MMA(total, a_descriptor, b_descriptor, accumulate=turn > 0 or step > 0)
            ptx.wgmma_commit_group()
            ptx.wgmma_wait_group(1)
            if turn > 0:
                ptx.mbarrier_arrive(empty, (turn - 1) % STAGES)
        ptx.wgmma_wait_group(0)
        # end gap
        for v in ptx.unrolled(MMA.d_values):
            out[MMA.d_position(t, v)] = total[v]

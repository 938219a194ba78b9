import numpy as np
from numba import cuda, float32, uint64
from numba.types import float16

from warpwise import ptx
from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.puzzle import product

A = ptx.TileFormat(64, 64, swizzle=128)
B = ptx.TileFormat(128, 64, swizzle=128)
MMA = ptx.Wgmma(128)


@cuda.jit
def one_at_a_time(out, a, b, size):
    tiles = cuda.shared.array(0, float16, alignment=1024)
    full = cuda.shared.array(1, uint64)
    total = cuda.local.array(MMA.d_values, float32)
    t = cuda.threadIdx.x
    if t == 0:
        ptx.mbarrier_init(full, 0, 1)
    cuda.syncthreads()
    for turn in range(size // A.depth):
        if t == 0:
            ptx.mbarrier_arrive_expect_tx(full, 0, A.nbytes + B.nbytes)
            ptx.tma_load(tiles, 0, a, (0, turn * A.depth), full, 0)
            ptx.tma_load(tiles, A.size, b, (0, turn * A.depth), full, 0)
        ptx.mbarrier_wait(full, 0, turn % 2)
        ptx.wgmma_fence()
        for step in ptx.unrolled(A.steps):
            MMA(total, A.descriptor(tiles, step), B.descriptor(tiles, step, A.size), turn > 0 or step > 0)
        ptx.wgmma_commit_group()
        ptx.wgmma_wait_group(0)
        cuda.syncthreads()
    for v in ptx.unrolled(MMA.d_values):
        out[MMA.d_position(t, v)] = total[v]


def declare(small):
    size = 640 if small else 16384
    maps = {"a": ((A.rows, A.depth), A.swizzle), "b": ((B.rows, B.depth), B.swizzle)}
    stage = A.nbytes + B.nbytes

    def ring(stages):
        constants = {"MMA": MMA, "A": A, "B": B, "STAGES": stages}
        return Call(46, "out a b size", 1, 160, constants, stages * stage, maps)

    return Comparison(
        chapter=7,
        puzzle=46,
        work=f"One {A.rows}×{B.rows} tile of a product, {size:,} deep, on one SM",
        introduction="""
            What is the ring worth? The first way below has a single stage: it starts a copy, waits for it,
            starts the product, and waits for that. The others are the solution, with the stub's 3 stages and
            with 6. Each way is one block, alone on the card.
        """,
        ways=[
            Way(
                "waiting for each copy and product",
                Call(one_at_a_time, "out a b size", 1, 128, shared_bytes=stage, maps=maps),
                secret=True,
            ),
            Way("a ring of 3 stages", ring(3)),
            Way("a ring of 6 stages (puzzle 46)", ring(6)),
        ],
        conclusion="""
            With one stage, every turn pays the whole latency of a copy, while the tensor cores stand idle. In
            a ring, copies are on their way during the products, and more stages keep more of them on their
            way. The estimates miss this: a profile counts a warp's waits for its own instructions, but not
            those for an mbarrier. To see that your copies and products overlap, draw your answer with `show`.
        """,
        blind_spot="""
            The estimates miss the gain: a profile counts the ring's extra instructions, but not the waits for
            copies that it saves. Go by the card.
        """,
        inputs=lambda values: {
            "a": values((A.rows, size), np.float16),
            "b": values((B.rows, size), np.float16),
            "size": size,
        },
        outputs={"out": ((A.rows, B.rows), np.float32)},
        reference=lambda given, rows: product(given["a"], given["b"]),
        nbytes=2 * (A.rows + B.rows) * size + 4 * A.rows * B.rows,
        flops=2 * A.rows * B.rows * size,
        tensor_cores=True,
    )

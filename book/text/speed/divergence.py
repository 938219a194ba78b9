import numpy as np
from numba import cuda, float32

from warpwise.course.comparisons import Call, Comparison, Way
from warpwise.puzzle import blocks_for, per_group

THREADS = 256


@cuda.jit
def interleaved_sum(out, a):
    cache = cuda.shared.array(THREADS, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    cache[t] = a[i] if i < a.size else float32(0)
    cuda.syncthreads()
    stride = 1
    while stride < cuda.blockDim.x:
        if t % (2 * stride) == 0:
            cache[t] += cache[t + stride]
        cuda.syncthreads()
        stride *= 2
    if t == 0:
        out[cuda.blockIdx.x] = cache[0]


@cuda.jit
def interleaved_sum_by_mask(out, a):
    cache = cuda.shared.array(THREADS, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    cache[t] = a[i] if i < a.size else float32(0)
    cuda.syncthreads()
    stride = 1
    while stride < cuda.blockDim.x:
        if t & (2 * stride - 1) == 0:
            cache[t] += cache[t + stride]
        cuda.syncthreads()
        stride *= 2
    if t == 0:
        out[cuda.blockIdx.x] = cache[0]


def declare(small):
    size = 600 if small else 10**8
    blocks = blocks_for(size, THREADS)
    launch = "out a", blocks, THREADS
    return Comparison(
        chapter=3,
        puzzle=17,
        work=f"Summing {size:,} floats, {THREADS} to a block",
        introduction="""
            What did packing the lanes gain? The first way below is the interleaved sum, on many blocks. Its
            test has a `%`, and dividing by a variable takes dozens of instructions. So the second way picks
            the very same lanes with `t & (2 * stride - 1) == 0`, to tell the two costs apart. Python's `&`
            keeps the bits that two numbers have in common, and the remainder by a power of two is just the
            low bits: `13 % 4` and `13 & 3` both keep the last two bits of 1101, and give 1.
        """,
        ways=[
            Way("interleaved lanes", Call(interleaved_sum, *launch)),
            Way("the same, with & in place of %", Call(interleaved_sum_by_mask, *launch)),
            Way("packed lanes (puzzle 17)", Call(17, *launch)),
        ],
        counts=["instructions"],
        conclusion="""
            Folklore gives the whole gain to packing, but most of it comes from losing the `%`. Packing
            spares the idle warps only the line that adds. Every warp still goes round the loop, makes the
            test and meets the barrier, and those are most of the instructions. Divergence costs as much as
            the code inside the branch, which here is one line. The next puzzle gets rid of the barriers.
        """,
        inputs=lambda values: {"a": values(size, np.float32)},
        outputs={"out": (blocks, np.float32)},
        reference=lambda given, rows: per_group(given["a"], THREADS).sum(axis=1),
        nbytes=4 * (size + blocks),
        flops=size,
    )

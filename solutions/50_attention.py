"""
A thread holds two rows' worth of scores, and the four lanes that share a row are neighbours, so a row's
maximum takes two shuffles. The totals need none until the end, since all four lanes shrink theirs alike.
The accumulator of the first product lies as the A fragment of the second must, so the weights never
leave the registers. While the threads take exponentials, the tensor core mixes the tile before.

The usual mistakes are to forget to shrink `mixed`, which shows only when a later tile raises a maximum,
and to start the two products in the other order, so that the first wait covers the wrong one.
"""

import math

from numba import cuda, float32, int32, uint32, uint64
from numba.types import float16

from warpwise import ptx
from warpwise.ptx import TileFormat, Wgmma, unrolled

Q = TileFormat(128, 128, swizzle=128)  # queries × features: 64 queries for each consumer
K = TileFormat(128, 128, swizzle=128)  # keys × features
V = TileFormat(128, 128, major="MN", swizzle=128, atoms_along="K")  # features × keys
SCORE = Wgmma(128)  # Q @ K.T
MIX = Wgmma(128, b_major="MN")  # weights @ V
STAGES = 4  # tiles of K and of V take turns in one ring
BOX = 64  # features in a TMA box, which are 128 bytes
CAUSAL = False
FULL = 0xFFFFFFFF
LOG2_E = math.log2(math.e)


@cuda.jit(device=True)
def slot(count):
    """The stage, the parity of its use and its place in shared memory, for the nth tile through the ring."""
    stage = uint32(count) % uint32(STAGES)
    return stage, uint32(count) // uint32(STAGES) % uint32(2), Q.size + stage * K.size


@cuda.jit(device=True)
def load(shared, barriers, place, rows, matrix, first):
    """When the stage is empty, fill it with `rows` rows of the matrix from `first` on."""
    stage, parity, start = place
    ptx.mbarrier_wait(barriers, (1, stage), parity ^ 1)
    ptx.mbarrier_arrive_expect_tx(barriers, (0, stage), 2 * rows * Q.depth)
    for column in unrolled(0, Q.depth, BOX):
        ptx.tma_load(shared, start + column * rows, matrix, (first, column), barriers, (0, stage))


@cuda.jit(device=True)
def free(barriers, stage):
    if cuda.threadIdx.x % 128 == 0:
        ptx.mbarrier_arrive(barriers, (1, stage))


@cuda.jit(device=True)
def start_scores(scores, shared, barriers, count):
    """Start `scores = Q @ K.T`, as one group."""
    stage, parity, start = slot(count)
    ptx.mbarrier_wait(barriers, (0, stage), parity)
    # A shuffle tells the compiler that the whole warp has the same value, which saves it work.
    row = cuda.shfl_sync(FULL, int32(cuda.threadIdx.x // 128 * 64), 0)
    ptx.wgmma_fence()
    for step in unrolled(K.steps):
        queries = Q.descriptor(shared, step, 0, row)
        SCORE(scores, queries, K.descriptor(shared, step, start), step > 0)
    ptx.wgmma_commit_group()


@cuda.jit(device=True)
def start_mix(mixed, weights, shared, barriers, count):
    """Start `mixed += weights @ V`, as one group. `weights[step]` is the fragment of A for that step."""
    stage, parity, start = slot(count)
    ptx.mbarrier_wait(barriers, (0, stage), parity)
    ptx.wgmma_fence()
    for step in unrolled(V.steps):
        MIX(mixed, weights[step], V.descriptor(shared, step, start))
    ptx.wgmma_commit_group()


@cuda.jit(device=True)
def hide(scores, first_query, first_key, length):
    """Keys past the end, and with CAUSAL those after the query, get a score of minus infinity.

    `first_query` is the first of this consumer's own 64. `SCORE.d_position` takes a thread's number within
    its warpgroup, `cuda.threadIdx.x % 128`.
    """
    if first_key + K.rows > (min(length, first_query + 1) if CAUSAL else length):  # few tiles have any
        # gap
        for v in unrolled(SCORE.d_values):
            row, column = SCORE.d_position(cuda.threadIdx.x % 128, v)
            visible = min(length, first_query + row + 1) if CAUSAL else length
            if column >= int32(visible - first_key):
                scores[v] = -math.inf
        # end gap


@cuda.jit(device=True)
def exponentiate(scores, top, total, shrink):
    """One step of the online softmax. Value `v` is in this thread's row number `v // 2 % 2`.

    For each of the two rows, raise `top` to the largest score so far, and set `shrink` to what the old sums
    must be multiplied by. Turn each score into its weight, and bring this thread's `total` up to date.
    """
    scale = float32(LOG2_E / math.sqrt(Q.depth))  # exp(x / sqrt(features)) is ex2(x * scale)
    # gap
    for half in unrolled(2):
        new = top[half]
        for v in unrolled(2 * half, SCORE.d_values, 4):
            new = max(new, max(scores[v], scores[v + 1]))
        for offset in (1, 2):
            new = max(new, cuda.shfl_xor_sync(FULL, new, offset))
        shrink[half] = ptx.ex2((top[half] - new) * scale)
        top[half] = new
        total[half] *= shrink[half]
    for v in unrolled(SCORE.d_values):
        scores[v] = ptx.ex2(scores[v] * scale - top[v // 2 % 2] * scale)
        total[v // 2 % 2] += scores[v]
    # end gap


@cuda.jit(device=True)
def prepare(mixed, weights, scores, shrink):
    """Shrink what has been mixed so far, and pack the weights in pairs, in order: 4 registers for each
    step.
    """
    # gap
    for v in unrolled(MIX.d_values):
        mixed[v] *= shrink[v // 2 % 2]
    for v in unrolled(0, SCORE.d_values, 2):
        weights[v // 8, v % 8 // 2] = ptx.cvt_f16x2(scores[v], scores[v + 1])
    # end gap


@cuda.jit(device=True)
def store(out, head, first, length, mixed, total):
    """Divide each row by the total of its four lanes, and store it."""
    pairs = out.view(uint32)
    for half in unrolled(2):
        for offset in (1, 2):
            total[half] += cuda.shfl_xor_sync(FULL, total[half], offset)
        share = float32(1) / total[half]
        for v in unrolled(2 * half, MIX.d_values, 4):
            row, column = MIX.d_position(cuda.threadIdx.x % 128, v)
            if first + row < length:
                pairs[head + first + row, column // 2] = ptx.cvt_f16x2(mixed[v] * share, mixed[v + 1] * share)


@cuda.jit(device=True)
def job_at(job, length):
    """Its head's first row, its first query, and its tiles of keys.

    Late queries see most keys, so they go first.
    """
    blocks = uint32((length + Q.rows - 1) // Q.rows)
    head, first = uint32(job) // blocks * length, int32(blocks - 1 - uint32(job) % blocks) * Q.rows
    return head, first, int32(((min(length, first + Q.rows) if CAUSAL else length) + K.rows - 1) // K.rows)


@cuda.jit(launch_bounds=(384, 1))
def attention_kernel(out, q, k, v, length):
    shared = cuda.shared.array(0, float16, alignment=1024)  # the tile of Q, then the ring
    barriers = cuda.shared.array((2, 8), uint64)  # full and empty, for each stage; number STAGES is for Q
    if cuda.threadIdx.x <= STAGES:
        ptx.mbarrier_init(barriers, (0, cuda.threadIdx.x), 1)
        ptx.mbarrier_init(barriers, (1, cuda.threadIdx.x), 2)
    cuda.syncthreads()
    jobs = out.shape[0] // length * ((length + Q.rows - 1) // Q.rows)  # a job is one tile of Q
    group, count, parity = cuda.threadIdx.x // 128, 0, 0
    if group == 2:
        ptx.setmaxnreg_dec(40)
        if cuda.threadIdx.x == 256:
            for job in range(cuda.blockIdx.x, int32(jobs), cuda.gridDim.x):
                head, first, tiles = job_at(job, length)
                load(shared, barriers, (STAGES, parity, 0), Q.rows, q, head + first)
                for tile in range(tiles):
                    load(shared, barriers, slot(count + 2 * tile), K.rows, k, head + tile * K.rows)
                    load(shared, barriers, slot(count + 2 * tile + 1), K.rows, v, head + tile * K.rows)
                count, parity = count + 2 * tiles, parity ^ 1
        return
    ptx.setmaxnreg_inc(232)
    if group == 1:
        ptx.bar_arrive(1, 256)  # consumer 0 has the first turn
    scores, weights = cuda.local.array(SCORE.d_values, float32), cuda.local.array((V.steps, 4), uint32)
    mixed, shrink = cuda.local.array(MIX.d_values, float32), cuda.local.array(2, float32)
    top, total = cuda.local.array(2, float32), cuda.local.array(2, float32)
    for job in range(cuda.blockIdx.x, int32(jobs), cuda.gridDim.x):
        head, first, tiles = job_at(job, length)
        first += 64 * group
        top[0], top[1], total[0], total[1] = -math.inf, -math.inf, 0, 0
        for value in unrolled(MIX.d_values):
            mixed[value] = 0
        ptx.mbarrier_wait(barriers, (0, STAGES), parity)
        start_scores(scores, shared, barriers, count)
        ptx.wgmma_wait_group(0)
        free(barriers, slot(count)[0])
        hide(scores, first, 0, length)
        exponentiate(scores, top, total, shrink)
        for tile in range(1, tiles + 1):
            # `scores` has the weights for the tile before, whose K was number `count` and whose V is the
            # next.
            ptx.wgmma_wait_group(0)
            if tile > 1:
                free(barriers, slot(count - 1)[0])
            prepare(mixed, weights, scores, shrink)
            if tile == tiles:
                break
            ptx.bar_sync(1 + group, 256)
            # gap: start this tile's scores, and then start mixing the tile before
            start_scores(scores, shared, barriers, count + 2)
            start_mix(mixed, weights, shared, barriers, count + 1)
            # end gap
            ptx.bar_arrive(2 - group, 256)
            # gap: as soon as the scores are there, free their stage, hide keys, and turn them into weights
            ptx.wgmma_wait_group(1)
            free(barriers, slot(count + 2)[0])
            hide(scores, first, tile * K.rows, length)
            exponentiate(scores, top, total, shrink)
            # end gap
            count += 2
        free(barriers, STAGES)
        start_mix(mixed, weights, shared, barriers, count + 1)
        ptx.wgmma_wait_group(0)
        free(barriers, slot(count + 1)[0])
        store(out, head, first, length, mixed, total)
        count, parity = count + 2, parity ^ 1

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
MOST_KEYS = 128  # With more in a tile, the scores leave no registers for Q, which stays in shared memory.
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
def fetch_queries(queries, shared):
    """Take Q into registers. `queries[step]` is a fragment of A."""
    lane, warp = uint32(cuda.laneid), uint32(cuda.threadIdx.x) // uint32(32)
    for step in unrolled(Q.steps):
        place = Q.offset(16 * warp + lane % uint32(16), 16 * step + lane // uint32(16) * 8)
        ptx.ldmatrix(queries[step], shared, place)


@cuda.jit(device=True)
def free_queries(barriers):
    cuda.syncwarp()
    if cuda.laneid == 0:
        ptx.mbarrier_arrive(barriers, (1, STAGES))


@cuda.jit(device=True)
def start_scores(scores, queries, shared, barriers, count):
    """Start `scores = Q @ K.T`, as one group."""
    stage, parity, start = slot(count)
    ptx.mbarrier_wait(barriers, (0, stage), parity)
    ptx.wgmma_fence()
    for step in unrolled(K.steps):
        keys = K.descriptor(shared, step, start)
        if K.rows <= MOST_KEYS:
            SCORE(scores, queries[step], keys, step > 0)
        else:
            SCORE(scores, Q.descriptor(shared, step, 0, cuda.threadIdx.x // 128 * 64), keys, step > 0)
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
def transpose(words):
    """Four neighbouring lanes each have a row of a 4×4 matrix, and get a column."""
    for bit in unrolled(1, 3):
        for j in unrolled(4):
            if j & bit == 0:
                if cuda.laneid & bit:
                    words[j], words[j + bit] = words[j + bit], words[j]
                words[j + bit] = cuda.shfl_xor_sync(FULL, int32(words[j + bit]), bit)
                if cuda.laneid & bit:
                    words[j], words[j + bit] = words[j + bit], words[j]


@cuda.jit(device=True)
def store(out, head, first, length, mixed, total):
    """Divide each row by the total of its four lanes, and store it."""
    pairs, words = out.view(uint32), cuda.local.array(4, uint32)
    for half in unrolled(2):
        for offset in (1, 2):
            total[half] += cuda.shfl_xor_sync(FULL, total[half], offset)
        share = float32(1) / total[half]
        for v in unrolled(2 * half, MIX.d_values, 16):
            for j in unrolled(4):
                words[j] = ptx.cvt_f16x2(mixed[v + 4 * j] * share, mixed[v + 4 * j + 1] * share)
            transpose(words)  # A lane had 2 columns of every 8. Now it has 8 in a row, for one wide store.
            row, _ = MIX.d_position(cuda.threadIdx.x % 128, v)
            if first + row < length:
                place = head + first + row, v // 16 * 16 + 4 * (cuda.laneid % 4)
                ptx.st_global_v4(pairs, place, (words[0], words[1], words[2], words[3]))


@cuda.jit(device=True)
def count_jobs(rows, length):
    """How many this block gets. They are dealt out to the blocks one at a time, or with CAUSAL two."""
    jobs = uint32(rows) // uint32(length) * uint32((length + Q.rows - 1) // Q.rows)
    at_a_time = 2 if CAUSAL else 1
    rounds, rest = divmod(uint32(jobs), uint32(at_a_time * cuda.gridDim.x))
    return int32(at_a_time * rounds + min(at_a_time, max(0, int32(rest) - at_a_time * cuda.blockIdx.x)))


@cuda.jit(device=True)
def job_at(done, length):
    """A block's next job, after so many: its head's first row, its first query, and its tiles of keys."""
    per_head = uint32((length + Q.rows - 1) // Q.rows)
    if CAUSAL:
        # Late queries see more keys. A block takes a late job and then an early one, which evens that out.
        job = 2 * (cuda.blockIdx.x + done // 2 * cuda.gridDim.x) + done % 2
        head, number = divmod(uint32(job), per_head)
        place = number // uint32(2) if number % uint32(2) else uint32(per_head - 1 - number // uint32(2))
    else:
        head, place = divmod(uint32(cuda.blockIdx.x + done * cuda.gridDim.x), per_head)
    first = int32(place * Q.rows)
    keys = min(length, first + Q.rows) if CAUSAL else length
    return int32(head * length), first, int32(uint32(keys + K.rows - 1) // uint32(K.rows))


@cuda.jit(launch_bounds=(384, 1))
def attention_kernel(out, q, k, v, length):
    shared = cuda.shared.array(0, float16, alignment=1024)  # the tile of Q, then the ring
    barriers = cuda.shared.array((2, 8), uint64)  # full and empty, for each stage; number STAGES is for Q
    if cuda.threadIdx.x == 256:
        for stage in unrolled(STAGES + 1):
            ptx.mbarrier_init(barriers, (0, stage), 1)
            ptx.mbarrier_init(barriers, (1, stage), 2 if stage < STAGES else 8)  # Each warp frees Q.
    jobs = count_jobs(out.shape[0], length)
    count = 0  # the tiles that have been through the ring
    cuda.syncthreads()
    # A shuffle tells the compiler that the whole warp has the same value, which saves it work.
    group = cuda.shfl_sync(FULL, int32(cuda.threadIdx.x // 128), 0)
    if group == 2:
        ptx.setmaxnreg_dec(40)
        if cuda.threadIdx.x == 256:
            for done in range(jobs):
                head, first, tiles = job_at(done, length)
                load(shared, barriers, (STAGES, done % 2, 0), Q.rows, q, head + first)
                for tile in range(tiles):
                    load(shared, barriers, slot(count + 2 * tile), K.rows, k, head + tile * K.rows)
                    load(shared, barriers, slot(count + 2 * tile + 1), K.rows, v, head + tile * K.rows)
                count += 2 * tiles
        return
    ptx.setmaxnreg_inc(232)
    if group == 1:
        ptx.bar_arrive(1, 256)  # consumer 0 has the first turn
    scores, weights = cuda.local.array(SCORE.d_values, float32), cuda.local.array((V.steps, 4), uint32)
    mixed, shrink = cuda.local.array(MIX.d_values, float32), cuda.local.array(2, float32)
    top, total = cuda.local.array(2, float32), cuda.local.array(2, float32)
    queries = cuda.local.array((Q.steps, 4), uint32)
    for done in range(jobs):
        head, first, tiles = job_at(done, length)
        first += 64 * group
        top[0], top[1], total[0], total[1] = -math.inf, -math.inf, 0, 0
        ptx.mbarrier_wait(barriers, (0, STAGES), done % 2)
        if K.rows <= MOST_KEYS:
            fetch_queries(queries, shared)
            free_queries(barriers)  # The next job's can then be on their way.
        start_scores(scores, queries, shared, barriers, count)
        for value in unrolled(MIX.d_values):
            mixed[value] = 0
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
            start_scores(scores, queries, shared, barriers, count + 2)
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
        start_mix(mixed, weights, shared, barriers, count + 1)
        ptx.wgmma_wait_group(0)
        free(barriers, slot(count + 1)[0])
        if K.rows > MOST_KEYS:
            free_queries(barriers)
        store(out, head, first, length, mixed, total)
        count += 2

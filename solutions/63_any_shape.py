"""
A block's time goes with the bytes that it loads, and the launch lasts as long as its busiest SM. Counting
those bytes weighs both faults at once: small tiles load the same rows again and again, and large ones leave
SMs idle, in the only wave or in the last. Splitting K makes more blocks without making the tiles smaller.

In `add_up`, the first `cluster_sync` waits until no block is still using its ring, which the partial sums
overwrite. The second makes them visible. None is needed at the end, since a block then reads only its own
memory. The sums are in float32 and in a fixed order, so every run gives the same result.

The usual mistakes are to round the number of waves down, to give every block `turns // SPLITS` turns, which
loses the rest, and to leave out the first `cluster_sync`.
"""

import functools
import itertools
import math
from typing import NamedTuple

from numba import cuda, float32, int32, uint32, uint64
from numba.types import float16

from warpwise import ptx
from warpwise.ptx import TensorMap, TileFormat, Wgmma, unrolled

DEPTH = 64  # the part of K that one turn takes
BAND = 16  # rows of tiles of `out`
SHARED_BYTES = 226 * 1024  # all that a block can have, but for its barriers
FULL = 0xFFFFFFFF
# Times on an H100, as the bytes that an SM could have loaded meanwhile.
MEETING = 77_000  # for a cluster's two barriers
QUEUEING = 0.56  # for each byte that the average SM asks of the L2 cache
SENDING = 23  # for each element of a tile whose parts are added up


class Plan(NamedTuple):
    """One way to share out the product. The blocks of a cluster either split K or share B."""

    rows: int  # of a tile of `out`: 64 for each consumer
    columns: int
    splits: int = 1  # blocks that make the same tile, each from a part of K
    sharers: int = 1  # blocks whose tiles lie one above another, and that each load a part of B for all

    @property
    def blocks(self):
        """In a cluster."""
        return self.splits * self.sharers


HEIGHTS, WIDTHS = (128, 64), range(32, 257, 32)
PLANS = [Plan(*sizes) for sizes in itertools.product(HEIGHTS, WIDTHS)]
PLANS += [Plan(*sizes) for sizes in itertools.product(HEIGHTS, (32, 64, 128, 256), (2, 4, 8))]
PLANS += [Plan(*sizes, sharers=2) for sizes in itertools.product(HEIGHTS, WIDTHS)]


def ceil_div(a, b):
    """For the host. A kernel cannot call a plain function."""
    return (a + b - 1) // b


def cut(plan, m, n):
    """How many clusters go down `out` and across it, and the rows that a block really takes.

    The rows are shared evenly, in whole warps of 16.
    """
    down, across = ceil_div(m, plan.rows * plan.sharers), ceil_div(n, plan.columns)
    return down, across, 16 * ceil_div(m, 16 * down * plan.sharers)


def clusters_at_once(plan, sms):
    """A cluster lies within one group of SMs, and clusters of more than two leave some SMs of each over."""
    return (sms if plan.blocks <= 2 else sms - sms // 11) // plan.blocks


def busiest_loads(plan, m, n, k, sms):
    """The bytes of `a` and `b` that arrive in the busiest SM, whichever block has asked for them."""
    down, across, height = cut(plan, m, n)
    # gap
    waves = ceil_div(down * across, clusters_at_once(plan, sms))
    turns = ceil_div(ceil_div(k, DEPTH), plan.splits)
    return waves * turns * 2 * (height + plan.columns) * DEPTH
    # end gap


def cost(plan, m, n, k, sms):
    """The busiest SM's bytes, and as many more as would take the time that the plan loses in other ways."""
    down, across, height = cut(plan, m, n)
    nbytes = busiest_loads(plan, m, n, k, sms)
    # All the SMs queue at the L2 cache. Unless DEPTH divides k, a row's turn lies in two of its lines.
    asked_for = down * across * 2 * (plan.sharers * height + plan.columns) * k
    nbytes += QUEUEING * (2 if k % DEPTH else 1) * asked_for / sms
    if plan.blocks > 1:
        nbytes += MEETING
    if plan.splits > 1:
        nbytes += SENDING * height * plan.columns
    return nbytes


def is_possible(plan, m, n, k, sms):
    """Adding up the parts spoils the ring, so with split K a cluster can make only one tile."""
    down, across, _ = cut(plan, m, n)
    fewest = down * across if plan.splits > 1 else 1
    return clusters_at_once(plan, sms) >= fewest and plan.splits <= ceil_div(k, DEPTH)


@functools.cache
def best_plan(m, n, k, sms):
    """A second consumer is of use only if there are rows for it."""
    possible = (plan for plan in PLANS if plan.rows - 64 < m and is_possible(plan, m, n, k, sms))
    return min(possible, key=lambda plan: cost(plan, m, n, k, sms))


@cuda.jit(device=True)
def corner(tile, down, across):
    """As in puzzle 49, but counted in tiles."""
    band, inside = divmod(uint32(tile), uint32(BAND * across))
    height = uint32(min(BAND, down - uint32(band) * BAND))
    return int32(uint32(band) * BAND + uint32(inside % height)), int32(inside // height)


@cuda.jit(device=True)
def slot(count, stages):
    """The stage, and the parity of its use, for a block's nth turn."""
    return uint32(count) % uint32(stages), uint32(count) // uint32(stages) % uint32(2)


@cuda.jit(device=True)
def part_of_k(turns, rank, splits):
    """The first of the tile's turns that the block of this rank takes, and the first that it does not."""
    # gap: share them as evenly as you can. There are enough, so give every block at least one
    return turns * rank // splits, turns * (rank + 1) // splits
    # end gap


def piece_for(plan):
    """A box of `out`, as wide as divides the tile."""
    columns = math.gcd(plan.columns, 64)
    return TileFormat(16, columns, swizzle=2 * columns)


@functools.cache
def kernel_for(plan):
    """Sizes have to be constants, so each plan has a kernel of its own, compiled when first launched."""
    A, B = TileFormat(plan.rows, DEPTH, swizzle=128), TileFormat(plan.columns, DEPTH, swizzle=128)
    MMA, PIECE = Wgmma(plan.columns), piece_for(plan)
    SPLITS, SHARERS, CLUSTER = plan.splits, plan.sharers, plan.blocks
    WARPS = plan.rows // 16  # of the consumers. One more is the producer.
    WIDTH = B.rows // SHARERS  # the rows of B that a block loads
    STAGE = A.size + B.size
    STAGES = (SHARED_BYTES - 2 * WARPS * PIECE.nbytes) // (A.nbytes + B.nbytes)
    SHARED = STAGES * STAGE + 2 * WARPS * PIECE.size  # the ring, and then two pieces for each warp

    @cuda.jit(device=True)
    def load_b(shared, full, stage, b, column, k, width):
        """Each sharer loads so many rows, for them all."""
        start = stage * STAGE + A.size
        if SHARERS == 1:
            ptx.tma_load(shared, start, b, (column, k), full, stage)
        else:
            mine = ptx.cluster_rank() * width
            ptx.tma_load(shared, start + mine * DEPTH, b, (column + mine, k), full, stage, (1 << SHARERS) - 1)

    @cuda.jit(device=True)
    def produce(shared, full, empty, count, maps, row, column, rows, height, width, first, end):
        """Fill a stage for each turn, with `rows` rows of A and `width` of B from each sharer.

        TMA is slow to make zeros past an edge, so the tiles there have maps with smaller boxes. The rest of
        the stage may hold anything, since it goes only into results that are never stored.
        """
        a, a_edge, b, b_edge = maps
        turn = int32(first)  # A `range` would count in 64 bits, and a small tile's turn has no time to spare.
        while turn < int32(end):
            stage, parity = slot(count + turn - first, STAGES)
            ptx.mbarrier_wait(empty, stage, parity ^ 1)
            ptx.mbarrier_arrive_expect_tx(full, stage, 2 * (rows + SHARERS * width) * DEPTH)
            if rows == height:
                ptx.tma_load(shared, stage * STAGE, a, (row, turn * DEPTH), full, stage)
            elif rows > 0:
                ptx.tma_load(shared, stage * STAGE, a_edge, (row, turn * DEPTH), full, stage)
            if width == WIDTH:
                load_b(shared, full, stage, b, column, turn * DEPTH, WIDTH)
            else:
                load_b(shared, full, stage, b_edge, column, turn * DEPTH, width)
            turn = int32(turn + 1)

    @cuda.jit(device=True)
    def free(empty, stage):
        """A consumer tells each block that loads into the stage."""
        t = uint32(cuda.threadIdx.x) % uint32(128)
        if SHARERS == 1 and t == 0:
            ptx.mbarrier_arrive(empty, stage)
        if SHARERS > 1 and t < SHARERS:
            ptx.mbarrier_arrive(empty, stage, rank=t, release=False)

    @cuda.jit(device=True)
    def multiply(total, shared, full, empty, count, turns, group):
        """Puzzle 49's consumer, for one tile of `out`."""
        stage, parity = slot(count, STAGES)
        before, turn = stage, int32(0)
        while turn < int32(turns):
            ptx.mbarrier_wait(full, stage, parity)
            ptx.wgmma_fence()
            for step in unrolled(A.steps):
                left = A.descriptor(shared, step, stage * STAGE, 64 * group)
                right = B.descriptor(shared, step, stage * STAGE + A.size)
                MMA(total, left, right, turn > 0 or step > 0)
            ptx.wgmma_commit_group()
            ptx.wgmma_wait_group(1)
            if turn > 0:
                free(empty, before)
            before, turn = stage, int32(turn + 1)
            stage, parity = slot(count + turn, STAGES)
        ptx.wgmma_wait_group(0)
        free(empty, before)

    @cuda.jit(device=True)
    def place(warp, rank, v):
        """Where in `partial` the owner keeps this lane's `total[v]` from the block of that rank."""
        part = uint32(warp) // uint32(SPLITS) * SPLITS + rank  # A part is one warp's `total` from one block.
        return uint32(part * 32 * MMA.d_values + cuda.laneid) + uint32(32 * v)

    @cuda.jit(device=True)
    def add_up(total, partial, warp, rank, owner):
        """Leave the whole cluster's sum of this warp's `total` in the block `owner`.

        `partial` is the ring, seen as float32. All the consumers' warps call this, in every block.
        """
        # gap
        ptx.cluster_sync()
        if rank != owner:
            for v in unrolled(MMA.d_values):
                ptx.st_shared_cluster(partial, place(warp, rank, v), owner, total[v])
        ptx.cluster_sync()
        if rank == owner:
            for other in range(SPLITS):
                if other != rank:
                    for v in unrolled(MMA.d_values):
                        total[v] += partial[place(warp, other, v)]
        # end gap

    @cuda.jit(device=True)
    def store_tile(out, row, column, total, shared, room, stored):
        """Puzzle 49's pieces, all at once. The buffers go on taking turns after those already `stored`."""
        packed, lane = cuda.local.array(4, uint32), cuda.laneid
        for piece in unrolled(B.rows // PIECE.depth):
            buffer = room + (stored + piece) % 2 * PIECE.size
            ptx.tma_wait_group(1, read=True)
            cuda.syncwarp()
            for part in unrolled(PIECE.depth // 16):
                for j in unrolled(4):
                    value = PIECE.depth // 2 * piece + 8 * part + 2 * j
                    packed[j] = ptx.cvt_f16x2(total[value], total[value + 1])
                ptx.stmatrix(shared, buffer + PIECE.offset(lane % 16, 16 * part + lane // 16 * 8), packed)
            ptx.fence_proxy_async()
            cuda.syncwarp()
            if lane == 0:
                ptx.tma_store(out, (row, column + piece * PIECE.depth), shared, buffer)
                ptx.tma_commit_group()

    @cuda.jit(launch_bounds=(32 * (WARPS + 1), 1))
    def product_kernel(out, a, a_edge, b, b_edge, m, down, across, height, last_width, turns):
        ptx.cluster_dims(CLUSTER)
        shared = cuda.shared.array(SHARED, float16, alignment=1024)
        full, empty = cuda.shared.array(STAGES, uint64), cuda.shared.array(STAGES, uint64)
        if cuda.threadIdx.x == 32 * WARPS:
            for stage in unrolled(STAGES):
                ptx.mbarrier_init(full, stage, 1)
                ptx.mbarrier_init(empty, stage, WARPS // 4 * SHARERS)
        if SHARERS > 1:
            ptx.cluster_sync()
        else:
            cuda.syncthreads()
        # Each shuffle tells the compiler that the whole warp has the same value, which saves it work.
        warp = cuda.shfl_sync(FULL, int32(cuda.threadIdx.x // 32), 0)
        tile, rank = divmod(uint32(cuda.blockIdx.x), uint32(CLUSTER))
        part, sharer = int32(rank % SPLITS), int32(rank % SHARERS)  # One of these is always 0.
        first, end = part_of_k(turns, part, SPLITS)
        total = cuda.local.array(MMA.d_values, float32)
        count = stored = 0
        while tile < uint32(down * across):
            y, x = corner(tile, down, across)
            row, column = (y * SHARERS + sharer) * height, x * B.rows
            if warp == WARPS:
                if cuda.laneid == 0:
                    rows = int32(min(height, max(0, m - row)))
                    width = int32(last_width if x == across - 1 else WIDTH)
                    maps = a, a_edge, b, b_edge
                    produce(shared, full, empty, count, maps, row, column, rows, height, width, first, end)
            else:
                multiply(total, shared, full, empty, count, end - first, uint32(warp) // uint32(4))
                has_rows = 16 * warp < height
                owner = warp % SPLITS if has_rows else part  # With no rows, it has nothing to send.
                if SPLITS > 1:
                    add_up(total, shared.view(float32), warp, part, owner)
                if has_rows and part == owner:
                    room = STAGES * STAGE + 2 * warp * PIECE.size
                    store_tile(out, row + 16 * warp, column, total, shared, room, stored)
                    stored += B.rows // PIECE.depth
            tile = uint32(cuda.shfl_sync(FULL, int32(tile + cuda.gridDim.x // CLUSTER), 0))
            count += end - first
        if SHARERS > 1:
            ptx.cluster_sync()  # The other block may still be freeing stages here.
        ptx.tma_wait_group(0)

    return product_kernel


def any_shape(out, a, b):
    (m, k), n = a.shape, b.shape[0]
    sms = cuda.get_current_device().MULTIPROCESSOR_COUNT
    plan = best_plan(m, n, k, sms)
    down, across, height = cut(plan, m, n)
    tiles_each = ceil_div(down * across, clusters_at_once(plan, sms))
    clusters = ceil_div(down * across, tiles_each)  # More would finish no sooner.
    threads = plan.rows // 64 * 128 + 32  # the consumers, and the producer's warp
    # Each sharer's part of the last tile of B. It is a multiple of 8 rows, after which the swizzle repeats.
    last_width = 8 * ceil_div(n - (across - 1) * plan.columns, 8 * plan.sharers)
    piece = piece_for(plan)
    kernel_for(plan)[clusters * plan.blocks, threads](
        TensorMap(out, (piece.rows, piece.depth), piece.swizzle),
        *(TensorMap(a, (rows, DEPTH), swizzle=128) for rows in (height, m % height or height)),
        *(TensorMap(b, (rows, DEPTH), swizzle=128) for rows in (plan.columns // plan.sharers, last_width)),
        *map(int32, (m, down, across, height, last_width, ceil_div(k, DEPTH))),
    )

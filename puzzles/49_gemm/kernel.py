"""Puzzle 49 gemm

Compute `out = a @ b.T` in float16, where `a` is m×k and `b` is n×k, and all three come as tensor
maps. Any m will do, and n and k are multiples of 8. There may be fewer blocks than tiles of `out`.
In each block, warpgroup 2 is the producer, and 0 and 1 are the consumers. Fill the four gaps. The
check tries other values of `MMA`, `B` and `STAGES`, so take every size from them.

- The whole product comes from `wgmma`.
- A group stays in flight: until the last product of a tile of `out` has started, no wait leaves the
  tensor cores idle. So there is one pause between two tiles, and no other.
- The producer keeps the ring full: a warp that has multiplied leaves the loads to others.

Check it with: warpwise check 49
"""

from numba import cuda, float32, uint32, uint64
from numba.types import float16

from warpwise import ptx
from warpwise.ptx import TileFormat, Wgmma, unrolled

A = TileFormat(128, 64, swizzle=128)  # 64 rows for each consumer
PIECE = TileFormat(16, 64, swizzle=128)  # a box of `out`; each warp has room for two
BAND = 16  # rows of tiles of `out`
# The check sets these three for each case.
MMA = Wgmma(256)
B = TileFormat(256, 64, swizzle=128)
STAGES = 4


@cuda.jit(device=True)
def corner(tile, m, n):
    """Where a tile starts in `out`.

    Tiles run down a band first, so those under way share rows in the L2 cache.
    """
    down, across = uint32((m + A.rows - 1) // A.rows), uint32((n + B.rows - 1) // B.rows)
    band, inside = divmod(uint32(tile), uint32(BAND * across))
    height = uint32(min(BAND, down - uint32(band) * BAND))
    return (uint32(band) * BAND + uint32(inside % height)) * A.rows, uint32(inside // height) * B.rows


@cuda.jit(device=True)
def slot(count):
    """The stage, and the parity of its use, for a block's nth turn."""
    return uint32(count) % uint32(STAGES), uint32(count) // uint32(STAGES) % uint32(2)


@cuda.jit(device=True)
def store_pieces(out, row, column, packed, shared, first, end):
    """A warp stores its 16 rows of a tile in pieces, by turns through two buffers. These are some of them."""
    lane, warp = cuda.laneid, cuda.threadIdx.x // 32
    for piece in unrolled(B.rows // PIECE.depth):
        if first <= piece < end:
            buffer = STAGES * (A.size + B.size) + (2 * warp + piece % 2) * PIECE.size
            ptx.tma_wait_group(1, read=True)
            cuda.syncwarp()
            for part in unrolled(4):
                # Your code here (about 2 lines): a part is 16 columns. Store it in the buffer with one
                # `stmatrix`.
                pass
            ptx.fence_proxy_async()
            cuda.syncwarp()
            if lane == 0:
                ptx.tma_store(out, (row + 16 * warp, column + piece * PIECE.depth), shared, buffer)
                ptx.tma_commit_group()


@cuda.jit(launch_bounds=(384, 1))
def gemm_kernel(out, a, b, m, n, k):
    # Stage s has its tile of A at s * stage_size, and its tile of B after that. The pieces come last.
    shared = cuda.shared.array(0, float16, alignment=1024)
    stage_size = A.size + B.size
    full, empty = cuda.shared.array(STAGES, uint64), cuda.shared.array(STAGES, uint64)
    group, t = cuda.threadIdx.x // 128, cuda.threadIdx.x % 128
    if cuda.threadIdx.x < STAGES:
        ptx.mbarrier_init(full, t, 1)
        ptx.mbarrier_init(empty, t, 2)  # one arrival from each consumer
    cuda.syncthreads()
    tiles = (m + A.rows - 1) // A.rows * ((n + B.rows - 1) // B.rows)
    turns = (k + A.depth - 1) // A.depth
    count = 0  # the turns so far, through all this block's tiles of `out`
    if group == 2:
        ptx.setmaxnreg_dec(40)
        if t == 0:
            for tile in range(cuda.blockIdx.x, tiles, cuda.gridDim.x):
                row, column = corner(tile, m, n)
                # Your code here (about 8 lines): the producer fills a stage for each turn of this tile of
                # `out`.
                count += turns
    else:
        ptx.setmaxnreg_inc(232)
        total = cuda.local.array(MMA.d_values, float32)
        # The tile before, in float16, and its corner. `packed[part]` is this lane's share of 16 columns.
        packed, row, column = cuda.local.array((16, 4), uint32), 0, 0  # room for the widest tile
        pieces = B.rows // PIECE.depth
        for tile in range(cuda.blockIdx.x, tiles, cuda.gridDim.x):
            for turn in range(turns):
                # Your code here (about 11 lines): a consumer starts this turn's products for its 64 rows, and
                # frees the stage before.
                if count > 0 and turn < pieces:  # one piece in each turn, and in the last all that are left
                    end = turn + 1 if turn + 1 < turns else pieces
                    store_pieces(out, row, column, packed, shared, turn, end)
            # Your code here (about 3 lines): let the tile's last products finish, and free their stage.
            count += turns
            row, column = corner(tile, m, n)
            for v in unrolled(0, MMA.d_values, 2):
                packed[v // 8, v % 8 // 2] = ptx.cvt_f16x2(total[v], total[v + 1])
        if count > 0:
            store_pieces(out, row, column, packed, shared, 0, pieces)
        ptx.tma_wait_group(0)

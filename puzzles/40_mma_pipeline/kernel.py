"""Puzzle 40 mma_pipeline

Compute `out = a @ b.T`, all in float16, for any M, any even N and any K that is a multiple of 8.
Copying, loading, multiplying and storing are written. Decide when each tile is fetched, and when it
is safe to read. The check tries other values of `DEPTH`, and of `STAGES` from 2 up, and sets
`PENDING` to match.

- The whole product comes from `mma`.
- `a` and `b` are read only by `cp_async`.
- Copies are in flight during the products. This holds for at least half of the calls of `mma`.
- With 3 stages or more, a wait leaves the later tiles in flight. This holds for at least half of
  the calls of `cp_async_wait_group`.
- Everything stays in registers: no spills. Index local arrays only in loops of a fixed length.

Check it with: warpwise check 40
"""

from numba import cuda, float32, int32, uint32
from numba.types import float16

from warpwise import ptx
from warpwise.layout import Swizzle

MMA = ptx.Mma("f16")
SWIZZLE = Swizzle(3, 3, 3)
DOWN, ACROSS = 1, 2  # a warp's share of out, in pieces of 16×8
WARPS_DOWN, WARPS_ACROSS = 2, 2
DEPTH = 32  # how much of K a tile holds: 32 or 64
STAGES = 3
PENDING = STAGES - 2  # a wait takes a number or a name, but no arithmetic


@cuda.jit(device=True)
def block_shape():
    """The rows and columns of `out` that a block computes."""
    return 16 * DOWN * WARPS_DOWN, 8 * ACROSS * WARPS_ACROSS


@cuda.jit(device=True)
def stage_of(tile):
    """Where a tile lies in the ring: its rows of `a`, and then its rows of `b`."""
    rows, columns = block_shape()
    return uint32(tile) % uint32(STAGES) * (rows + columns) * DEPTH


@cuda.jit(device=True)
def start_copies(ring, at, matrix, top, rows, tile):
    """The block copies that many rows of the matrix, from `top` on. Beyond its edges, it gets zeros."""
    mine, threads = 8 * uint32(cuda.threadIdx.x), 32 * WARPS_DOWN * WARPS_ACROSS
    row, k = uint32(top + mine // DEPTH), uint32(tile * DEPTH + mine % DEPTH)
    rows_left = int32(matrix.shape[0] - row) if k < uint32(matrix.shape[1]) else int32(0)
    source = matrix[row:, k:]
    for i in ptx.unrolled(0, rows, 8 * threads // DEPTH):
        ptx.cp_async(ring, at + i * DEPTH + SWIZZLE(mine), source, (i, 0), valid=int32(i) < rows_left)


@cuda.jit(device=True)
def fetch(ring, a, b, tile):
    """Start copying a tile into its stage. It may lie past the end of K."""
    rows, columns = block_shape()
    start_copies(ring, stage_of(tile), a, cuda.blockIdx.y * rows, rows, tile)
    start_copies(ring, stage_of(tile) + rows * DEPTH, b, cuda.blockIdx.x * columns, columns, tile)


@cuda.jit(device=True)
def load(a_parts, b_parts, ring, tile, step):
    """Read this warp's fragments for one step of a tile. The swizzle repeats every 16 rows."""
    warp, lane = uint32(cuda.threadIdx.x) // 32, uint32(cuda.threadIdx.x) % 32
    a_row = warp // WARPS_ACROSS * 16 * DOWN + lane % 16
    b_row = block_shape()[0] + warp % WARPS_ACROSS * 8 * ACROSS + lane // 16 * 8 + lane % 8
    a_at = stage_of(tile) + SWIZZLE(a_row * DEPTH + 16 * step + lane // 16 * 8)
    b_at = stage_of(tile) + SWIZZLE(b_row * DEPTH + 16 * step + lane // 8 % 2 * 8)
    for i in ptx.unrolled(DOWN):
        ptx.ldmatrix(a_parts[step % 2, i], ring, a_at + 16 * i * DEPTH)
    for j in ptx.unrolled(0, ACROSS, 2):
        ptx.ldmatrix(b_parts[step % 2, j : j + 2], ring, b_at + 8 * j * DEPTH)


@cuda.jit(device=True)
def store(out, total):
    """A lane's values come in adjacent pairs, so it rounds and stores two at once."""
    warp, lane = uint32(cuda.threadIdx.x) // 32, uint32(cuda.threadIdx.x) % 32
    top = (cuda.blockIdx.y * WARPS_DOWN + warp // WARPS_ACROSS) * 16 * DOWN
    left = (cuda.blockIdx.x * WARPS_ACROSS + warp % WARPS_ACROSS) * 8 * ACROSS
    pairs = out.view(uint32)
    for i in ptx.unrolled(DOWN):
        for j in ptx.unrolled(ACROSS):
            for v in ptx.unrolled(0, 4, 2):
                r, c = MMA.d_position(lane, v)
                row, pair = uint32(top + 16 * i + r), uint32(left + c) // 2 + 4 * j
                if row < pairs.shape[0] and pair < pairs.shape[1]:
                    pairs[row, pair] = ptx.cvt_f16x2(total[i, j, v], total[i, j, v + 1])


@cuda.jit
def mma_pipeline_kernel(out, a, b):
    ring = cuda.shared.array(0, float16, alignment=128)
    a_parts = cuda.local.array((2, DOWN, 8), float16)  # one set for even steps, and one for odd
    b_parts = cuda.local.array((2, ACROSS, 4), float16)
    total = cuda.local.array((DOWN, ACROSS, 4), float32)
    tiles, steps = (a.shape[1] + DEPTH - 1) // DEPTH, DEPTH // 16
    for i in ptx.unrolled(DOWN):
        for j in ptx.unrolled(ACROSS):
            for v in ptx.unrolled(4):
                total[i, j, v] = 0

    # Your code here (about 5 lines): start a tile in every stage but one, and make tile 0 safe to read.
    load(a_parts, b_parts, ring, 0, 0)
    for tile in range(tiles):
        for step in ptx.unrolled(steps):
            if step + 1 < steps:
                load(a_parts, b_parts, ring, tile, step + 1)
            else:
                # Your code here (about 2 lines): make the next tile safe to read.
                load(a_parts, b_parts, ring, tile + 1, 0)
            if step == 0:
                # Your code here (about 2 lines): refill the stage that is free.
                pass
            for i in ptx.unrolled(DOWN):
                for j in ptx.unrolled(ACROSS):
                    MMA(total[i, j], a_parts[step % 2, i], b_parts[step % 2, j])
    store(out, total)

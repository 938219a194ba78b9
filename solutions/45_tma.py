"""
The phase ends when thread 0 has arrived and all of the box's bytes have landed, so whoever has waited for
it may read the tile. On the way out the roles are reversed: the threads write and TMA reads, which takes
the proxy fence and the barrier of puzzle 41. There is no guard anywhere, since the load fills with zeros
and the store leaves out what is past the edge.

The usual mistakes are to expect elements instead of bytes, and to let the block end while the store is still
reading its shared memory.
"""

from numba import cuda, uint64
from numba.types import float16

from warpwise import ptx

SIDE = 64
TILE = ptx.TileFormat(SIDE, SIDE, swizzle=128)  # how a box lies in shared memory


@cuda.jit
def tma_kernel(out, a):
    tile = cuda.shared.array(TILE.size, float16, alignment=TILE.alignment)
    turned = cuda.shared.array(TILE.size, float16, alignment=TILE.alignment)
    full = cuda.shared.array(1, uint64)
    fragment = cuda.local.array(8, float16)
    t = cuda.threadIdx.x
    warp, lane = t // 32, t % 32
    top, left = SIDE * cuda.blockIdx.y, SIDE * cuda.blockIdx.x

    # gap: bring the box of a at (top, left) into tile
    if t == 0:
        ptx.mbarrier_init(full, 0, 1)
    cuda.syncthreads()
    if t == 0:
        ptx.mbarrier_arrive_expect_tx(full, 0, TILE.nbytes)
        ptx.tma_load(tile, 0, a, (top, left), full, 0)
    ptx.mbarrier_wait(full, 0, 0)
    # end gap

    for column in range(0, SIDE, 16):
        source = TILE.offset(column + lane % 8 + 8 * (lane // 16), 16 * warp + 8 * (lane // 8 % 2))
        ptx.ldmatrix(fragment, tile, source, trans=True)
        # The warp now holds the 16×16 square of turned that starts at (16 * warp, column).
        # gap: store it there
        ptx.stmatrix(turned, TILE.offset(16 * warp + lane % 16, column + 8 * (lane // 16)), fragment)
        # end gap

    # gap: send turned to its place in out
    ptx.fence_proxy_async()
    cuda.syncthreads()
    if t == 0:
        ptx.tma_store(out, (left, top), turned, 0)
        ptx.tma_commit_group()
        ptx.tma_wait_group(0)
    # end gap

"""
An offset in a tile has three bits for the place in a 16-byte piece, three for the piece, and then the
row. `Swizzle(3, 3, 3)` XORs the piece with the row's lowest three bits. So a square's eight rows land in
eight different pieces, which cover all 32 banks. Eight lanes of a copy still fill one whole row, in another
order, so they have no conflict either.

The usual mistake is to load B with A's addresses. With K along the rows, its squares must go across first.
Another is to leave out the second barrier, so that a quick warp refills a tile that a slow one is reading.
"""

from numba import cuda, float32
from numba.types import float16

from warpwise import ptx
from warpwise.layout import Layout, Swizzle, composition

MMA = ptx.Mma("f16")
SIDE = 32  # rows and columns of out for a block
DEPTH = 64  # how much of K a tile holds
SIZE = SIDE * DEPTH
ROW_MAJOR = Layout((SIDE, DEPTH), (DEPTH, 1))
TILE = composition(Swizzle(0, 0, 0), ROW_MAJOR)  # a swizzle of no bits changes nothing
# gap: a better TILE, once the product is right
TILE = composition(Swizzle(3, 3, 3), ROW_MAJOR)
# end gap


@cuda.jit(device=True)
def start_copies(tile, matrix, top, start):
    """The block copies a tile from `matrix[top:, start:]`. Beyond the matrix's edges, it gets zeros."""
    for i in range(8 * cuda.threadIdx.x, SIZE, 8 * cuda.blockDim.x):
        row, k = i // DEPTH, i % DEPTH
        inside = top + row < matrix.shape[0] and start + k < matrix.shape[1]
        ptx.cp_async(tile, TILE(row, k), matrix, (top + row, start + k), valid=inside)


@cuda.jit
def mma_tiles_kernel(out, a, b):
    a_tile = cuda.shared.array(SIZE, float16, alignment=128)
    b_tile = cuda.shared.array(SIZE, float16, alignment=128)
    a_part = cuda.local.array(8, float16)
    b_parts = cuda.local.array((2, 4), float16)
    total = cuda.local.array((2, 4), float32)  # for the warp's first 8 columns, and for its other 8
    top, left = cuda.blockIdx.y * SIDE, cuda.blockIdx.x * SIDE
    warp, lane = cuda.threadIdx.x // 32, cuda.threadIdx.x % 32
    warp_top, warp_left = warp // 2 * 16, warp % 2 * 16
    for j in ptx.unrolled(2):
        for v in ptx.unrolled(4):
            total[j, v] = 0

    for start in range(0, a.shape[1], DEPTH):
        start_copies(a_tile, a, top, start)
        start_copies(b_tile, b, left, start)
        # gap: wait for the tiles, and add their product to total
        ptx.cp_async_commit_group()
        ptx.cp_async_wait_group(0)
        cuda.syncthreads()
        for k in ptx.unrolled(0, DEPTH, 16):
            ptx.ldmatrix(a_part, a_tile, TILE(warp_top + lane % 16, k + lane // 16 * 8))
            ptx.ldmatrix(b_parts, b_tile, TILE(warp_left + lane // 16 * 8 + lane % 8, k + lane // 8 % 2 * 8))
            for j in ptx.unrolled(2):
                MMA(total[j], a_part, b_parts[j])
        cuda.syncthreads()
        # end gap

    for j in ptx.unrolled(2):
        for v in ptx.unrolled(4):
            r, c = MMA.d_position(lane, v)
            row, column = top + warp_top + r, left + warp_left + 8 * j + c
            if row < out.shape[0] and column < out.shape[1]:
                out[row, column] = total[j, v]

"""Puzzle 39 mma_tiles

Compute `out = a @ b.T` for any M and N, and any K that is a multiple of 8. A block has a 32×32 tile
of `out`, and each of its four warps a 16×16 quarter. Both shared tiles have K along their rows.
Starting the copies and storing the result are written. First get the product right. Then swizzle
`TILE`.

- The whole product comes from `mma`.
- `a` and `b` are read only by `cp_async`.
- Shared memory is read only by `ldmatrix`.
- No bank conflicts.
- No extra shared memory: a block has at most 8,192 bytes.

Check it with: warpwise check 39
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
# Your code here (1 line): a better TILE, once the product is right.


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
        # Your code here (about 9 lines): wait for the tiles, and add their product to total.

    for j in ptx.unrolled(2):
        for v in ptx.unrolled(4):
            r, c = MMA.d_position(lane, v)
            row, column = top + warp_top + r, left + warp_left + 8 * j + c
            if row < out.shape[0] and column < out.shape[1]:
                out[row, column] = total[j, v]

"""A transpose reads along rows and writes along columns, unless shared memory turns the tile."""

from numba import cuda, float32

from benchmarks.timed.case import family
from benchmarks.timed.data import rand, zeros


@cuda.jit
def flip_direct(out, a):
    x, y = cuda.grid(2)
    out[x, y] = a[y, x]


def flip_through_tile(width):
    @cuda.jit
    def flip(out, a):
        tile = cuda.shared.array((32, width), float32)
        x, y = cuda.threadIdx.x, cuda.threadIdx.y
        left, top = 32 * cuda.blockIdx.x, 32 * cuda.blockIdx.y
        for j in range(0, 32, 8):
            tile[y + j, x] = a[top + y + j, left + x]
        cuda.syncthreads()
        for j in range(0, 32, 8):
            out[left + y + j, top + x] = tile[x, y + j]

    return flip


@family(
    transpose_direct=(flip_direct, 8),
    transpose_shared=(flip_through_tile(32), 32),
    transpose_padded=(flip_through_tile(33), 32),
)
def transpose(scale, kernel, rows_per_block):
    rows, columns = max(8192 // scale, 32), 8192
    grid = columns // 32, rows // rows_per_block
    return kernel, grid, (32, 8), (zeros(columns, rows), rand(rows, columns))

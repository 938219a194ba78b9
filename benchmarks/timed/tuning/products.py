"""Products of a matrix with a matrix or a vector."""

from numba import cuda, float32

from benchmarks.timed.case import family
from benchmarks.timed.data import blocks, rand, side, zeros


@cuda.jit
def product_plain(out, a, b):
    x, y = cuda.grid(2)
    total = float32(0)
    for k in range(a.shape[1]):
        total += a[y, k] * b[k, x]
    out[y, x] = total


@cuda.jit
def product_crosswise(out, a, b):
    y, x = cuda.grid(2)
    total = float32(0)
    for k in range(a.shape[1]):
        total += a[y, k] * b[k, x]
    out[y, x] = total


def product_in_tiles(size):
    @cuda.jit
    def product_tiled(out, a, b):
        left, right = cuda.shared.array((size, size), float32), cuda.shared.array((size, size), float32)
        x, y = cuda.grid(2)
        tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
        total = float32(0)
        for start in range(0, a.shape[1], size):
            left[ty, tx], right[ty, tx] = a[y, start + tx], b[start + ty, x]
            cuda.syncthreads()
            for k in range(size):
                total += left[ty, k] * right[k, tx]
            cuda.syncthreads()
        out[y, x] = total

    return product_tiled


@family(matmul_plain=product_plain, matmul_crosswise=product_crosswise, matmul_tiled=product_in_tiles(16))
def matmul(scale, kernel):
    n = side(2048, scale, 16)
    return kernel, (n // 16, n // 16), (16, 16), (zeros(n, n), rand(n, 1024), rand(1024, n))


@cuda.jit
def product_in_registers(out, a, b):
    """A block of 16×16 threads makes 64×64 outputs."""
    left, right = cuda.shared.array((64, 16), float32), cuda.shared.array((16, 64), float32)
    total = cuda.local.array((4, 4), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    row, column = 64 * cuda.blockIdx.y + ty, 64 * cuda.blockIdx.x + tx
    for i in range(4):
        for j in range(4):
            total[i, j] = 0
    for start in range(0, a.shape[1], 16):
        for i in range(4):
            left[ty + 16 * i, tx] = a[row + 16 * i, start + tx]
            right[ty, tx + 16 * i] = b[start + ty, column + 16 * i]
        cuda.syncthreads()
        for k in range(16):
            for i in range(4):
                for j in range(4):
                    total[i, j] += left[ty + 16 * i, k] * right[k, tx + 16 * j]
        cuda.syncthreads()
    for i in range(4):
        for j in range(4):
            out[row + 16 * i, column + 16 * j] = total[i, j]


@family(cube_tiles_of_32=(product_in_tiles(32), 32, 32), cube_register_tiles=(product_in_registers, 64, 16))
def matmul_cube(scale, kernel, tile, threads):
    n = side(2048, scale, 64)
    arguments = zeros(n, n), rand(n, 2048), rand(2048, n, seed=1)
    return kernel, (n // tile, n // tile), (threads, threads), arguments


@cuda.jit
def matvec_adding_in_place(out, a, x):
    row = cuda.grid(1)
    if row < out.size:
        for k in range(x.size):
            out[row] += a[row, k] * x[k]


@cuda.jit
def matvec_of_transposed(out, a, x):
    row = cuda.grid(1)
    if row < out.size:
        total = float32(0)
        for k in range(x.size):
            total += a[k, row] * x[k]
        out[row] = total


@family(matvec_in_place=matvec_adding_in_place, matvec_transposed=matvec_of_transposed)
def matvec(scale, kernel):
    rows, columns = side(8192, scale), side(4096, scale)
    a = rand(rows, columns).T.copy() if kernel is matvec_of_transposed else rand(rows, columns)
    return kernel, blocks(rows, 64), 64, (zeros(rows), a, rand(columns, seed=1))

"""
Each value that a thread loads is used by the 8 threads in its row or column of the block, so global
reads fall eightfold. Zeros stand in for whatever is outside the matrices, and add nothing.

The usual mistakes are to leave out the second barrier, so that a fast thread loads the next tile
over one that others are still reading, and to guard the whole kernel by `row` and `col`, which
stops the threads outside `out` from loading their share.
"""

from numba import cuda, float32

TILE = 8


@cuda.jit
def matmul_kernel(out, a, b):
    a_tile = cuda.shared.array((TILE, TILE), float32)
    b_tile = cuda.shared.array((TILE, TILE), float32)
    col, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    M, K = a.shape
    N = b.shape[1]
    # gap
    total = float32(0)
    for start in range(0, K, TILE):
        a_tile[y, x] = a[row, start + x] if row < M and start + x < K else float32(0)
        b_tile[y, x] = b[start + y, col] if start + y < K and col < N else float32(0)
        cuda.syncthreads()
        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        cuda.syncthreads()
    if row < M and col < N:
        out[row, col] = total
    # end gap

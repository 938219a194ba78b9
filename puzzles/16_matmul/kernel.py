"""Puzzle 16 matmul

Multiply an M×K matrix by a K×N one, so that `out = a @ b`. Blocks of 8×8 threads cover `out`, with
`x` along the columns. None of M, K and N need be a multiple of 8.

- Each thread makes at most 2 × ⌈K ÷ 8⌉ reads in global memory.

Check it with: warpwise check 16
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
    # Your code here (about 10 lines).

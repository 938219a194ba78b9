"""Puzzle 28 register_tiles

Compute `out = a @ b` with a block of 8×8 threads for each 32×32 tile of `out`, so that a thread
owns 4×4 outputs. Loading the tiles and storing the results are written. Write the products.

- At most 0.5 reads of shared memory for each multiply-add. A compiler may merge repeated reads, but
  you cannot count on it, so they are counted as written.
- Each thread makes at most 8 × ⌈K ÷ 8⌉ reads in global memory.
- Everything stays in registers: no spills. Index local arrays only in loops of a fixed length.

Check it with: warpwise check 28
"""

from numba import cuda, float32

SIDE = 8  # threads along each side of a block
OWN = 4  # outputs along each side of a thread's share
TILE = SIDE * OWN
DEPTH = 8  # how much of K is staged at a time


@cuda.jit
def register_tiles_kernel(out, a, b):
    a_tile = cuda.shared.array((TILE, DEPTH), float32)
    b_tile = cuda.shared.array((DEPTH, TILE), float32)
    total = cuda.local.array((OWN, OWN), float32)
    a_part = cuda.local.array(OWN, float32)
    b_part = cuda.local.array(OWN, float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    top, left = cuda.blockIdx.y * TILE, cuda.blockIdx.x * TILE
    M, K = a.shape
    N = b.shape[1]
    for i in range(OWN):
        for j in range(OWN):
            total[i, j] = 0

    for start in range(0, K, DEPTH):
        for i in range(OWN):
            r, c = y + SIDE * i, x + SIDE * i
            a_tile[r, x] = a[top + r, start + x] if top + r < M and start + x < K else float32(0)
            b_tile[y, c] = b[start + y, left + c] if start + y < K and left + c < N else float32(0)
        cuda.syncthreads()
        # Your code here (about 7 lines): add these tiles' products to total.
        cuda.syncthreads()

    for i in range(OWN):
        for j in range(OWN):
            row, col = top + y + SIDE * i, left + x + SIDE * j
            if row < M and col < N:
                out[row, col] = total[i, j]

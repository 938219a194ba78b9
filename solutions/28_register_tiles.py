"""
For each `k` a thread reads 4 + 4 values and makes 4 × 4 products, so it needs half a read for each,
where puzzle 16 needed two. All the loops over the local arrays have fixed lengths, so the compiler
unrolls them and keeps every element in a register.

The usual mistake is to multiply straight from the tiles. A compiler may notice the repeated reads
and merge them, but the check counts what you wrote.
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
        # gap: add these tiles' products to total
        for k in range(DEPTH):
            for i in range(OWN):
                a_part[i] = a_tile[y + SIDE * i, k]
                b_part[i] = b_tile[k, x + SIDE * i]
            for i in range(OWN):
                for j in range(OWN):
                    total[i, j] += a_part[i] * b_part[j]
        # end gap
        cuda.syncthreads()

    for i in range(OWN):
        for j in range(OWN):
            row, col = top + y + SIDE * i, left + x + SIDE * j
            if row < M and col < N:
                out[row, col] = total[i, j]

"""
The same pairs are added, but by threads 0, 1, 2 and so on. Warps are then either fully busy or skip
the line altogether, except for the one at the boundary.

The usual mistake is to think that any `if` is slow. A branch costs extra only when it splits a
warp. The halving tree of puzzle 12 keeps warps whole too, and is the one to use: puzzle 26 shows
what is still wrong with cells that lie `2 * stride` apart.
"""

from numba import cuda, float32

MAX_THREADS = 256


@cuda.jit
def divergence_kernel(out, a):
    cache = cuda.shared.array(MAX_THREADS, float32)
    t = cuda.threadIdx.x
    i = cuda.grid(1)
    cache[t] = a[i] if i < a.size else float32(0)
    cuda.syncthreads()
    stride = 1
    while stride < cuda.blockDim.x:
        # gap: one step of the sum
        cell = 2 * stride * t
        if cell < cuda.blockDim.x:
            cache[cell] += cache[cell + stride]
        # end gap
        cuda.syncthreads()
        stride *= 2
    if t == 0:
        out[cuda.blockIdx.x] = cache[0]

"""
Each round has a reading half and a writing half. The first barrier keeps a fast thread from
overwriting a value that its neighbour still needs; the second keeps it from starting the next round
on a value that is not there yet.

The usual mistake is to move the barrier instead of adding one, which swaps one race for the other.
"""

from numba import cuda, float32

MAX_THREADS = 64
ROUNDS = 2


@cuda.jit
def fix_the_race_kernel(out, a):
    ring = cuda.shared.array(MAX_THREADS, float32)
    t = cuda.threadIdx.x
    right = (t + 1) % cuda.blockDim.x
    ring[t] = a[t]
    cuda.syncthreads()
    for _ in range(ROUNDS):
        neighbour = ring[right]
        cuda.syncthreads()
        ring[t] += neighbour
        cuda.syncthreads()
    out[t] = ring[t]

"""Puzzle 11 fix_the_race

The elements of `a` stand in a ring. In each of two rounds, every element adds its right-hand
neighbour to itself, all at once: `a = a + np.roll(a, -1)`. This kernel is meant to store the
outcome in `out`, with one block of at most 64 threads. Repair it.

- Each thread makes at most 1 read in global memory.
- Each thread makes at most 1 write in global memory.

Check it with: warpwise check 11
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
        ring[t] += ring[right]
        cuda.syncthreads()
    out[t] = ring[t]

"""Puzzle 57 fix_the_slow_kernel

Each row of `a` is a point with 32 features, and each block of 128 threads has 128 rows. This kernel
adds up the points' lengths in `out[0]`, which starts at zero: `np.sqrt((a**2).sum(axis=1)).sum()`.
Its result is right, but it is slow, for three separate reasons. Find them with `check(57,
fix_the_slow_kernel, profile=True)` or `warpwise check 57 --profile`, and mend them.

- None of the three causes is left, by the simulator's counts. The profile says what they are.
- The work is shared evenly: no thread reads more of `a` than 2 times its share (elements ÷ threads,
  rounded up).

Check it with: warpwise check 57
"""

import math

from numba import cuda, float32

THREADS = 128
FEATURES = 32


@cuda.jit
def fix_the_slow_kernel(out, a):
    tile = cuda.shared.array((THREADS, FEATURES), float32)
    t = cuda.threadIdx.x
    first = cuda.blockIdx.x * THREADS
    for c in range(FEATURES):
        tile[t, c] = a[first + t, c] if first + t < len(a) else float32(0)
    cuda.syncthreads()
    squares = float32(0)
    for c in range(FEATURES):
        squares += tile[t, c] * tile[t, c]
    cuda.atomic.add(out, 0, math.sqrt(squares))

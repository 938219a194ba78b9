"""Puzzle 19 warp_scan

Give each element the running total of its warp's 32 elements, up to and including itself. Blocks
are whole warps, and the last may reach past the end of `a`.

- No shared memory.
- Each thread makes at most 1 read in global memory.
- Each thread makes at most 10 shuffles.

Check it with: warpwise check 19
"""

from numba import cuda, float32

FULL = 0xFFFFFFFF


@cuda.jit
def warp_scan_kernel(out, a):
    i = cuda.grid(1)
    # Your code here (about 7 lines).

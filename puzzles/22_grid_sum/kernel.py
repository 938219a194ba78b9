"""Puzzle 22 grid_sum

Add the sum of `a`, of any length, to `out[0]`, which starts at zero. The grid has any number of
blocks, each of 1 to 32 whole warps.

- Each block makes at most 1 atomic in global memory.
- Use shuffles to combine the values of a warp's lanes.
- The work is shared evenly: no thread reads more of `a` than its share (elements ÷ threads, rounded
  up).
- Values are not added up one by one. With n for a block's threads, or 32 if it has fewer, the check
  allows a chain of 4 × log₂ n + 4 additions that join different threads' values, and 6 × log₂ n + 8
  reads of shared memory that have to happen one after another. That is plenty for a tree.

Check it with: warpwise check 22
"""

from numba import cuda, float32

FULL = 0xFFFFFFFF
MAX_WARPS = 32


@cuda.jit(device=True)
def warp_total(value):
    """The sum over the warp, in every lane. All 32 lanes must call it."""
    for offset in (16, 8, 4, 2, 1):
        value += cuda.shfl_xor_sync(FULL, value, offset)
    return value


@cuda.jit
def grid_sum_kernel(out, a):
    partial = cuda.shared.array(MAX_WARPS, float32)
    t = cuda.threadIdx.x
    # Your code here (about 11 lines).

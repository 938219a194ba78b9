"""Puzzle 20 compaction

Copy the positive elements of `a` to the front of `out`, keeping their order: `a[a > 0]`. Store how
many there are in `count[0]`; the rest of `out` does not matter. You have one block of 1 to 8 whole
warps, with at least a thread for each element.

- Use `cuda.ballot_sync`.
- Each thread makes at most 1 read in global memory.
- Each thread makes at most 2 writes in global memory.
- Values are not added up one by one. With n for a block's threads, or 32 if it has fewer, the check
  allows a chain of 4 × log₂ n + 4 additions that join different threads' values, and 6 × log₂ n + 8
  reads of shared memory that have to happen one after another. That is plenty for a tree.

Check it with: warpwise check 20
"""

from numba import cuda, float32, int32

FULL = 0xFFFFFFFF
MAX_WARPS = 8


@cuda.jit
def compaction_kernel(out, count, a):
    kept = cuda.shared.array(MAX_WARPS, int32)
    t = cuda.threadIdx.x
    warp = t // 32
    value = a[t] if t < a.size else float32(0)
    keep = value > 0
    # Your code here (about 11 lines).

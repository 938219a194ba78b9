"""Puzzle 61 quantised_product

Compute `out = weights @ x`. Each uint32 of `packed` holds 8 weights of a row, the first in its
lowest 4 bits, and `weights[r, c] = (those 4 bits - 8) * scales[r, c // GROUP]`. A row is a whole
number of groups long. A block has whole warps, and the grid has at least a warp for each row.

- Each element of `packed` is read at most once.
- The accesses to `packed` are coalesced: they move at most 1.5 times as many sectors as they fill.
- The work is shared evenly: no thread reads more of `packed` than 2 times its share (elements ÷
  threads, rounded up), plus 4 for rounding up to whole groups.
- No shared memory.
- Everything stays in registers: no spills. Index local arrays only in loops of a fixed length.

Check it with: warpwise check 61
"""

from numba import cuda, float32, uint32

from warpwise.ptx import ld_global_v4, unrolled

FULL = 0xFFFFFFFF
GROUP = 32  # weights that share a scale


@cuda.jit
def quantised_product_kernel(out, packed, scales, x):
    rows, words = packed.shape
    row = cuda.grid(1) // 32
    # Your code here (about 13 lines).

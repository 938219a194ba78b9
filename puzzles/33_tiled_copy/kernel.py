"""Puzzle 33 tiled_copy

Copy a 4×32 tile from `a` to `out` with one warp. Build the tiled copy from a 128-bit atom, the
threads `(4,8):(8,1)` and the values `(1,4):(4,1)`. `a` has the layout `SOURCE`, and `out` has
`TARGET`. In the last case, the tile is the left part of a wider `a`. One `copy` straight from `a`
to `out` passes, but try it by way of a fragment: the next puzzle needs one.

- Each cell is read once and written once, by its owner.
- Each thread makes at most 1 load in global memory. A vector counts as one.
- Each thread makes at most 1 store in global memory. A vector counts as one.

Check it with: warpwise check 33
"""

from numba import cuda, float32

from warpwise.layout import Layout, make_tiled_copy, universal_copy
from warpwise.tensor import copy, make_fragment_like, make_tensor

SOURCE = Layout((4, 32), (32, 1))
TARGET = Layout((4, 32), (32, 1))
# Your code here (about 3 lines): the tiled copy.


@cuda.jit
def tiled_copy_kernel(out, a):
    t = cuda.threadIdx.x
    # Your code here (about 6 lines).

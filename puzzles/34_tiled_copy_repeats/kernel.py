"""Puzzle 34 tiled_copy_repeats

Copy `a` to `out` with `COPY`, and stamp each value on its way: add `float32(100 * down + 10 *
across + atom)`. The value's tile is number `down` from the top and `across` from the left, and
`atom` says which of the thread's atoms in that tile moves it. All count from 0. The checker changes
`MATRIX` and `COPY`: the cases include 8×128 with 4 values a thread, and 4×64 with 8.

- Each cell is read once and written once, by its owner.
- Every global access moves 128 bits.
- Everything stays in registers: no spills. Index local arrays only in loops of a fixed length.

Check it with: warpwise check 34
"""

from numba import cuda, float32

from warpwise.layout import Layout, make_tiled_copy, universal_copy
from warpwise.ptx import unrolled
from warpwise.tensor import copy, make_fragment_like, make_tensor

MATRIX = Layout((8, 128), (128, 1))
COPY = make_tiled_copy(universal_copy(128, float32), Layout((4, 8), (8, 1)), Layout((1, 4), (4, 1)))


@cuda.jit
def tiled_copy_repeats_kernel(out, a):
    mine = COPY.get_slice(cuda.threadIdx.x)
    source = mine.partition_S(make_tensor(a, MATRIX))
    target = mine.partition_D(make_tensor(out, MATRIX))
    # Your code here (about 9 lines).

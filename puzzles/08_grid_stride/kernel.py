"""Puzzle 08 grid_stride

Compute `out = a + b` with any 1D grid, however small. There may be far fewer threads than elements,
or more.

- The work is shared evenly: no thread reads more of `a` than its share (elements ÷ threads, rounded
  up).

Check it with: warpwise check 8
"""

from numba import cuda


@cuda.jit
def grid_stride_kernel(out, a, b):
    # Your code here (about 2 lines).
    pass

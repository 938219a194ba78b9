"""Puzzle 27 vector_add

Compute `out = a + b` for any length and any grid, with 128-bit accesses. Each thread should fetch
several vectors before it stores any. A block has at least 4 threads. Where there is a GPU, the
check goes on to 10⁸ elements, with as many blocks as the card holds at once, and times it beside
NumPy.

- Every global access moves 128 bits, except in the tail after the last whole vector.
- Loads and stores each move at most 1.5 times as many sectors as the data fills, plus 6 for the
  tail.
- Where a thread has 64 elements or more, it mostly loads from `a` at least twice before it stores.
- The work is shared evenly: no thread reads more of `a` than its share (elements ÷ threads, rounded
  up), plus 36 for rounding up to whole groups.

Check it with: warpwise check 27
"""

from numba import cuda

from warpwise.ptx import ld_global_v4, st_global_v4


@cuda.jit(device=True)
def sum_at(a, b, v):
    """Vector number `v` of `a + b`, as a tuple of four."""
    # Your code here (about 3 lines).


@cuda.jit
def vector_add_kernel(out, a, b):
    vectors = a.size // 4
    stride = cuda.gridsize(1)
    v = cuda.grid(1)
    # Your code here (about 16 lines).

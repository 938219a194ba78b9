"""Puzzle 31 distribute

Store `a + 10` in `out`, with one block. Both have the layout `MATRIX`. Cut each row into vectors of
4, and deal the vectors out to threads that are arranged like `THREADS`. The checker changes both
layouts: the last case is 64×64.

- Each vector is read once and written once, by the thread that it is dealt to.
- Every global access moves 128 bits.

Check it with: warpwise check 31
"""

from numba import cuda

from warpwise.layout import Layout
from warpwise.tensor import make_tensor

MATRIX = Layout((4, 8), (8, 1))
THREADS = Layout((2, 2), (2, 1))


@cuda.jit
def distribute_kernel(out, a):
    t = cuda.threadIdx.x
    # Your code here (about 5 lines).

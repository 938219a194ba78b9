"""Puzzle 32 thread_values

8 threads with 6 values each share a 4×12 tile. Above the kernel, derive two thread/value layouts
from `THREADS` and `VALUES`: one from their raked product, and one from their blocked product. In
the kernel, thread `t` stores `labels[t, v]` in the cell that is its value `v`, in `raked` by the
first layout and in `blocked` by the second. In the first case the label is `10 * t + v`, so each
cell names its owner.

- Each cell is written once, by its owner.
- A thread goes straight to its cells, and does not search for them: its loops make at most 24
  rounds in all.
- The cells come from layouts, and not from arithmetic alone. The check tries other strides in your
  layouts, and each output must change.

Check it with: warpwise check 32
"""

from numba import cuda

from warpwise.layout import Layout, blocked_product, raked_product, right_inverse

THREADS = Layout((2, 4), (4, 1))
VALUES = Layout((2, 3), (3, 1))
ROWS, COLUMNS = 4, 12
THREAD_COUNT, VALUE_COUNT = 8, 6
# Your code here (about 2 lines): the two thread/value layouts.


@cuda.jit
def thread_values_kernel(raked, blocked, labels):
    t = cuda.threadIdx.x
    # Your code here (about 5 lines).

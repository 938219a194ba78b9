"""
A product takes a cell to its owner, and its inverse takes an owner to the cell. What comes out is an index
that counts down the tile's columns, so it takes the tile's height to turn it into a row and a column.
No stride is written down, so the same lines serve however the threads and the values are numbered.

The usual mistake is to use that index as an offset into the row-major output, or to split it by the width.
Every cell is still written once, but with the wrong label.
"""

from numba import cuda

from warpwise.layout import Layout, blocked_product, raked_product, right_inverse

THREADS = Layout((2, 4), (4, 1))
VALUES = Layout((2, 3), (3, 1))
ROWS, COLUMNS = 4, 12
THREAD_COUNT, VALUE_COUNT = 8, 6
# gap: the two thread/value layouts
RAKED = right_inverse(raked_product(THREADS, VALUES)).with_shape((THREAD_COUNT, VALUE_COUNT))
BLOCKED = right_inverse(blocked_product(THREADS, VALUES)).with_shape((THREAD_COUNT, VALUE_COUNT))
# end gap


@cuda.jit
def thread_values_kernel(raked, blocked, labels):
    t = cuda.threadIdx.x
    # gap
    for v in range(VALUE_COUNT):
        index = RAKED(t, v)
        raked[index % ROWS, index // ROWS] = labels[t, v]
        index = BLOCKED(t, v)
        blocked[index % ROWS, index // ROWS] = labels[t, v]
    # end gap

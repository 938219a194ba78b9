"""
Both tensors are cut up in the same way, so element `i` of one share is the same place as element `i` of the
other. The kernel never works out a row or a column, and so it serves any matrix and any thread layout.

The usual mistake is to distribute first. A thread's cells are then spread out along the row, and no four of
them lie side by side to make a vector.
"""

from numba import cuda

from warpwise.layout import Layout
from warpwise.tensor import make_tensor

MATRIX = Layout((4, 8), (8, 1))
THREADS = Layout((2, 2), (2, 1))


@cuda.jit
def distribute_kernel(out, a):
    t = cuda.threadIdx.x
    # gap
    source = make_tensor(a, MATRIX).vectorize((1, 4)).distribute(THREADS, t)
    target = make_tensor(out, MATRIX).vectorize((1, 4)).distribute(THREADS, t)
    for i in range(source.size):
        x = source[i]
        target[i] = (x[0] + 10, x[1] + 10, x[2] + 10, x[3] + 10)
    # end gap

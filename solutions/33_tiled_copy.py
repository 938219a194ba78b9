"""
The algebra is all done while the kernel compiles. What is left for each thread is to work out its two
addresses, and to make one 128-bit load and one 128-bit store. `copy(COPY, source, target)` does the same,
since the values pass through registers either way. The fragment only gives those registers a name.

The usual mistake is `copy(source, fragment)`, without the tiled copy. The right thread still moves each
cell, but nothing asks for the wide atom, so it does so in four loads.
"""

from numba import cuda, float32

from warpwise.layout import Layout, make_tiled_copy, universal_copy
from warpwise.tensor import copy, make_fragment_like, make_tensor

SOURCE = Layout((4, 32), (32, 1))
TARGET = Layout((4, 32), (32, 1))
# gap: the tiled copy
THREADS = Layout((4, 8), (8, 1))
VALUES = Layout((1, 4), (4, 1))
COPY = make_tiled_copy(universal_copy(128, float32), THREADS, VALUES)
# end gap


@cuda.jit
def tiled_copy_kernel(out, a):
    t = cuda.threadIdx.x
    # gap
    mine = COPY.get_slice(t)
    source = mine.partition_S(make_tensor(a, SOURCE))
    target = mine.partition_D(make_tensor(out, TARGET))
    fragment = make_fragment_like(target)
    copy(COPY, source, fragment)
    copy(COPY, fragment, target)
    # end gap

"""
One `copy` moves all of a thread's atoms in all the tiles, so every load is on its way before the first store.
The fragment keeps the partition's modes, ((value, atom), down, across), and so each register knows where it
came from.

The usual mistake is to add the stamp while copying from `source` to `target` a value at a time. The ownership
is right, but each access is 32 bits wide.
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
    # gap
    fragment = make_fragment_like(target)
    copy(COPY, source, fragment)
    (width, atoms), downs, acrosses = fragment.shape
    for down in unrolled(downs):
        for across in unrolled(acrosses):
            for atom in unrolled(atoms):
                for v in unrolled(width):
                    fragment[(v, atom), down, across] += float32(100 * down + 10 * across + atom)
    copy(COPY, fragment, target)
    # end gap

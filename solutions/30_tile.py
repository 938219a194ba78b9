"""
`tile` adds the block's corner to the tensor's offset and keeps its strides. So `[y, x]` means the same cell
in all three tiles, although their layouts differ, and a column-major `a` needs no change to the kernel.
There is
no barrier, because no thread reads another's cell.

The usual mistake is `(blockIdx.x, blockIdx.y)`. A launch counts in (x, y), but a tensor in (row, column).
"""

from numba import cuda, float32

from warpwise.layout import Layout
from warpwise.tensor import make_tensor

SOURCE = Layout((128, 128), (128, 1))
TARGET = Layout((128, 128), (128, 1))
TILE = Layout((16, 16), (16, 1))


@cuda.jit
def tile_kernel(out, a):
    cache = cuda.shared.array(256, float32)
    staged = make_tensor(cache, TILE)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    # gap
    at = (cuda.blockIdx.y, cuda.blockIdx.x)
    source = make_tensor(a, SOURCE).tile(TILE.shape, at)
    target = make_tensor(out, TARGET).tile(TILE.shape, at)
    staged[y, x] = source[y, x]
    staged[y, x] *= 2
    target[y, x] = staged[y, x]
    # end gap

"""Puzzle 36 async_copy

Store `a + 1` in `out`, for matrices up to 128×128. Each 16×16 tile has a block of one warp. Copy
the tile to `staged` asynchronously, in vectors of 4 that are distributed over `LOADERS`. Then add 1
and write it back, in single cells that are distributed over `WORKERS`.

- The loads are asynchronous: only `cp.async` reads `a`.
- Each cell is read once by its loader, and written once by its worker.
- Each thread makes at most 2 loads in global memory. A vector counts as one.

Check it with: warpwise check 36
"""

from numba import cuda, float32

from warpwise.layout import Layout
from warpwise.tensor import copy_async, cp_async_commit_group, cp_async_wait_group, make_tensor

MATRIX = Layout((128, 128), (128, 1))
TILE = Layout((16, 16), (16, 1))
LOADERS = Layout((8, 4), (4, 1))
WORKERS = Layout((2, 16), (16, 1))


@cuda.jit
def async_copy_kernel(out, a):
    cache = cuda.shared.array((16, 16), float32, alignment=16)
    staged = make_tensor(cache, TILE)
    lane, at = cuda.threadIdx.x, (cuda.blockIdx.y, cuda.blockIdx.x)
    source = make_tensor(a, MATRIX).tile(TILE.shape, at)
    target = make_tensor(out, MATRIX).tile(TILE.shape, at)
    # Your code here (about 9 lines).

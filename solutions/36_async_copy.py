"""
The wait tells a thread that its own copies have landed. The barrier after it tells it that every other thread
has got past its wait too, and so the whole tile is there.

The usual mistake is to put the barrier before the wait, or to think that it replaces it. A barrier waits for
threads, and knows nothing about the copies that they have started.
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
    # gap
    vectors = source.vectorize((1, 4)).distribute(LOADERS, lane)
    places = staged.vectorize((1, 4)).distribute(LOADERS, lane)
    copy_async(vectors, places)
    cp_async_commit_group()
    cp_async_wait_group(0)
    cuda.syncthreads()
    cells, results = staged.distribute(WORKERS, lane), target.distribute(WORKERS, lane)
    for i in range(cells.size):
        results[i] = cells[i] + 1
    # end gap

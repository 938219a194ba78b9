"""
Each block sends its share of the weights to all, so each mbarrier counts the bytes of the whole matrix. The
first `cluster_sync` makes sure that every mbarrier is ready before anything lands on it, and is also the
barrier for `row`. The second makes every block's products visible. The third keeps a block, and so its
shared memory, there until the others have read it.

The usual mistakes are to expect only the bytes of the block's own box, and to leave out the last
`cluster_sync`, since nothing seems to come after it.
"""

from numba import cuda, float32, uint64

from warpwise import ptx

# The check sets these three for each case.
CLUSTER = 2  # blocks in a cluster
DEPTH, WIDTH = 4, 16  # the shape of weights


@cuda.jit
def cluster_kernel(out, a, weights):
    ptx.cluster_dims(CLUSTER)
    tile = cuda.shared.array((DEPTH, WIDTH), float32, alignment=128)
    row = cuda.shared.array(DEPTH, float32)
    products = cuda.shared.array(WIDTH, float32)
    full = cuda.shared.array(1, uint64)
    r, t, rank = cuda.blockIdx.x, cuda.threadIdx.x, ptx.cluster_rank()
    if t < DEPTH:
        row[t] = a[r, t]

    # gap: make row, and all of weights in tile, ready to read
    if t == 0:
        ptx.mbarrier_init(full, 0, 1)
    ptx.cluster_sync()
    if t == 0:
        first = rank * (DEPTH // CLUSTER)
        ptx.mbarrier_arrive_expect_tx(full, 0, 4 * DEPTH * WIDTH)
        ptx.tma_load(tile, (first, 0), weights, (first, 0), full, 0, multicast=(1 << CLUSTER) - 1)
    ptx.mbarrier_wait(full, 0, 0)
    # end gap

    total = float32(0)
    for k in range(DEPTH):
        total += row[k] * tile[k, t]
    products[t] = total

    # gap: add the products of the earlier blocks, and store the sum
    ptx.cluster_sync()
    for other in range(rank):
        total += ptx.ld_shared_cluster(products, t, other)
    out[r, t] = total
    ptx.cluster_sync()
    # end gap

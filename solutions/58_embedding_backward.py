"""
The forward pass copied one row of the table to many places, so its gradient is the sum over those
places. Blocks that have the same token add to the same row at once, so each addition is an atomic. The
threads of a block lie along the row, so a warp's 32 atomics go to neighbouring cells, and none queues
behind another of its own warp.

The usual mistakes are `+=`, which loses updates only when a token repeats, and a thread for each token,
which puts neighbouring lanes in different rows.
"""

from numba import cuda


@cuda.jit
def embedding_backward_kernel(table_grad, grad, tokens):
    positions, features = grad.shape
    # gap
    for position in range(cuda.blockIdx.x, positions, cuda.gridDim.x):
        token = tokens[position]
        for c in range(cuda.threadIdx.x, features, cuda.blockDim.x):
            cuda.atomic.add(table_grad, (token, c), grad[position, c])
    # end gap

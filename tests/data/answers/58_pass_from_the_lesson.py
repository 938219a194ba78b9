from numba import cuda


@cuda.jit
def embedding_backward_kernel(table_grad, grad, tokens):
    positions, features = grad.shape
    for p in range(cuda.blockIdx.x, positions, cuda.gridDim.x):
        token = tokens[p]
        for c in range(cuda.threadIdx.x, features, cuda.blockDim.x):
            cuda.atomic.add(table_grad, (token, c), grad[p, c])

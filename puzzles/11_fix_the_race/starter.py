from numba import cuda, float32

MAX_THREADS = 64
ROUNDS = 2


@cuda.jit
def fix_the_race_kernel(out, a):
    ring = cuda.shared.array(MAX_THREADS, float32)
    t = cuda.threadIdx.x
    right = (t + 1) % cuda.blockDim.x
    ring[t] = a[t]
    cuda.syncthreads()
    for _ in range(ROUNDS):
        ring[t] += ring[right]
        cuda.syncthreads()
    out[t] = ring[t]

"""Access patterns whose counters were recorded with Nsight Compute, beyond those of the 61 kernels.

Each is one warp. The index comes from an argument, so that the compiler can change nothing.
"""

import numpy as np
from numba import cuda, float32, float64, int8

from warpwise.ptx import ld_global_v4, ld_shared_v4, st_global_v4, st_shared_v4

CELLS = 256
LANE = np.arange(32)
INDICES = {
    "in order": LANE,
    "all the same": LANE * 0,
    "stride 2": 2 * LANE,
    "stride 3": 3 * LANE,
    "stride 8": 8 * LANE,
    "pairs": LANE // 2,
    "pairs two apart": LANE // 4 * 2 + LANE % 2,
    "halves alike": LANE % 16,
    "quarters alike": LANE % 8,
    "pairs in conflict": LANE // 2 * 4,
    "scattered": LANE * LANE * 37 % CELLS,
    "lower half": np.where(LANE < 16, LANE, -1),
    "one quarter": np.where(LANE < 8, LANE, -1),
    "even lanes": np.where(LANE % 2 == 0, LANE // 2, -1),
    "two lanes": np.where(LANE % 31 == 0, LANE, -1),
}


def scalar_kernel(dtype):
    @cuda.jit
    def kernel(out, a, index):
        cache = cuda.shared.array(CELLS, dtype)
        at = index[cuda.threadIdx.x]
        if at >= 0:
            cache[at] = a[at]
        cuda.syncthreads()
        if at >= 0:
            out[at] = cache[at]

    return kernel


@cuda.jit
def vector_kernel(out, a, index):
    cache = cuda.shared.array(1024, float32, alignment=16)
    at = 4 * index[cuda.threadIdx.x]
    if at >= 0:
        st_shared_v4(cache, at, ld_global_v4(a, at))
    cuda.syncthreads()
    if at >= 0:
        st_global_v4(out, at, ld_shared_v4(cache, at))


KERNELS = {
    8: (scalar_kernel(int8), np.int8),
    32: (scalar_kernel(float32), np.float32),
    64: (scalar_kernel(float64), np.float64),
    128: (vector_kernel, np.float32),
}


def launches():
    """A name, a kernel and its arguments, for one block of 32 threads."""
    for bits, (kernel, dtype) in KERNELS.items():
        for name, index in INDICES.items():
            yield (
                f"{bits}-bit, {name}",
                kernel,
                (np.zeros(1024, dtype), np.ones(1024, dtype), index.astype(np.int32)),
            )

"""Shared and local arrays: a sorting network, an array that cannot stay in registers, and occupancy."""

import numpy as np
from numba import cuda, float32, int32

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import ints, rand, zeros


@cuda.jit
def bitonic(a):
    s = cuda.shared.array(1024, float32)
    i, t = cuda.grid(1), cuda.threadIdx.x
    s[t] = a[i]
    cuda.syncthreads()
    size = 2
    while size <= 1024:
        gap = size // 2
        while gap > 0:
            partner = t ^ gap
            if partner > t and (s[t] > s[partner]) == (t & size == 0):
                s[t], s[partner] = s[partner], s[t]
            cuda.syncthreads()
            gap //= 2
        size *= 2
    a[i] = s[t]


@alone
def bitonic_blocks(scale):
    n = 2**22 // scale
    return bitonic, n // 1024, 1024, (rand(n),)


@cuda.jit
def most_common(out, votes):
    counts = cuda.local.array(64, int32)
    i = cuda.grid(1)
    for k in range(64):
        counts[k] = 0
    for j in range(votes.shape[0]):
        counts[votes[j, i]] += 1
    best = 0
    for k in range(1, 64):
        if counts[k] > counts[best]:
            best = k
    out[i] = best


@alone
def local_tally(scale):
    n = 2**19 // scale
    return most_common, n // 128, 128, (zeros(n, dtype=np.int32), ints(64, 100, n, dtype=np.uint8))


def reversal_with_room_for(length):
    @cuda.jit
    def reverse(out, a):
        s = cuda.shared.array(length, float32)
        i, t = cuda.grid(1), cuda.threadIdx.x
        s[t] = a[i]
        cuda.syncthreads()
        out[i] = s[cuda.blockDim.x - 1 - t]

    return reverse


@family(reverse_snug=reversal_with_room_for(128), reverse_oversized=reversal_with_room_for(12000))
def reverse_blocks(scale, kernel):
    n = 2**25 // scale
    return kernel, n // 128, 128, (zeros(n), rand(n))

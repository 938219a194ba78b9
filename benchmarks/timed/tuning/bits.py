"""Integer arithmetic only: counting bits, and hashing with remainders."""

import numpy as np
from numba import cuda, uint32

from benchmarks.timed.case import family
from benchmarks.timed.data import ints, zeros


@cuda.jit
def ones_by_clearing(out, a):
    i = cuda.grid(1)
    word, count = a[i], 0
    while word:
        word &= word - 1
        count += 1
    out[i] = count


@cuda.jit
def ones_by_shifting(out, a):
    i = cuda.grid(1)
    count = 0
    for bit in range(32):
        count += (a[i] >> bit) & 1
    out[i] = count


@cuda.jit
def ones_by_masks(out, a):
    i = cuda.grid(1)
    word = a[i] - ((a[i] >> 1) & 0x55555555)
    word = (word & 0x33333333) + ((word >> 2) & 0x33333333)
    word = (word + (word >> 4)) & 0x0F0F0F0F
    out[i] = uint32(word * 0x01010101) >> 24


@family(ones_clearing=ones_by_clearing, ones_shifting=ones_by_shifting, ones_masks=ones_by_masks)
def count_ones(scale, kernel):
    n = 2**25 // scale
    return kernel, n // 256, 256, (zeros(n, dtype=np.uint8), ints(2**31, n))


MERSENNE = 2**31 - 1


@cuda.jit
def lehmer_by_argument(out, seeds, modulus):
    i = cuda.grid(1)
    state = seeds[i]
    for _ in range(50):
        state = state * 48271 % modulus
    out[i] = state


@cuda.jit
def lehmer_by_constant(out, seeds, modulus):
    i = cuda.grid(1)
    state = seeds[i]
    for _ in range(50):
        state = state * 48271 % MERSENNE
    out[i] = state


@cuda.jit
def lehmer_by_folding(out, seeds, modulus):
    """2**31 leaves a remainder of 1, so the high bits can be added to the low ones."""
    i = cuda.grid(1)
    state = seeds[i]
    for _ in range(50):
        product = state * 48271
        state = (product & MERSENNE) + (product >> 31)
        if state >= MERSENNE:
            state -= MERSENNE
    out[i] = state


@family(
    lehmer_argument=lehmer_by_argument, lehmer_constant=lehmer_by_constant, lehmer_folding=lehmer_by_folding
)
def lehmer(scale, kernel):
    n = 2**22 // scale
    return kernel, n // 256, 256, (zeros(n, dtype=np.int64), ints(MERSENNE, n, dtype=np.int64), MERSENNE)

"""Integer arithmetic, in loops whose length differs from thread to thread."""

import numpy as np
from numba import cuda, int64, uint32

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import ints, zeros


@cuda.jit
def collatz_by_division(out):
    i = cuda.grid(1)
    n, steps = i + 1, 0
    while n != 1:
        if n % 2 == 0:
            n //= 2
        else:
            n = 3 * n + 1
        steps += 1
    out[i] = steps


@cuda.jit
def collatz_by_shortcut(out):
    i = cuda.grid(1)
    n, steps = i + 1, 0
    while n != 1:
        odd = n & 1
        n = (3 * n + 1 if odd else n) >> 1
        steps += 1 + odd
    out[i] = steps


@family(collatz_division=collatz_by_division, collatz_shortcut=collatz_by_shortcut)
def collatz(scale, kernel):
    n = 2**22 // scale
    return kernel, n // 256, 256, (zeros(n, dtype=np.int32),)


@cuda.jit(device=True)
def is_prime(n):
    if n < 2 or n % 2 == 0:
        return n == 2
    divisor = 3
    while divisor * divisor <= n:
        if n % divisor == 0:
            return False
        divisor += 2
    return True


@cuda.jit
def try_every_number(out):
    n = cuda.grid(1)
    out[n] = is_prime(n)


@cuda.jit
def try_odd_numbers(out):
    n = max(2 * cuda.grid(1) + 1, 2)
    out[n] = is_prime(n)


@family(primes_all=(try_every_number, 1), primes_odd=(try_odd_numbers, 2))
def primes(scale, kernel, step):
    n = 2**22 // scale
    return kernel, n // step // 128, 128, (zeros(n, dtype=np.uint8),)


@cuda.jit
def power(out, bases, exponent, modulus):
    i = cuda.grid(1)
    base, result = int64(bases[i]), 1
    while exponent > 0:
        if exponent & 1:
            result = result * base % modulus
        base = base * base % modulus
        exponent >>= 1
    out[i] = result


@alone
def modular_inverse(scale):
    n, prime = 2**22 // scale, 1_000_000_007
    return power, n // 512, 512, (zeros(n, dtype=np.int32), ints(prime, n), prime - 2, prime)


@cuda.jit
def walk(out, seeds, wall):
    i = cuda.grid(1)
    state, place, steps = seeds[i], 0, 0
    while abs(place) < wall:
        state = uint32(state ^ (state << 13))
        state = uint32(state ^ (state >> 17))
        state = uint32(state ^ (state << 5))
        place += 1 if state & 1024 else -1
        steps += 1
    out[i] = steps


@alone
def random_walk(scale):
    n = 2**20 // scale
    return walk, n // 64, 64, (zeros(n, dtype=np.int32), 1 + ints(2**32 - 1, n, dtype=np.uint32), 16)

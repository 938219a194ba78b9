"""Text and DNA as bytes: counting, encoding, parsing and matching."""

import numpy as np
from numba import cuda, int32, int64

from benchmarks.timed.case import alone, family
from benchmarks.timed.data import blocks, ints, power_law, rand, skewed, starts_of, zeros

SPACE = ord(" ")
BASE_64 = np.frombuffer(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", np.uint8)


def prose(length):
    """Letters and spaces, about as frequent as in English."""
    letters = np.frombuffer(b"           eeeeeetttttaaaaooooiiinnnssshhhrrrddllcumwfgypbvk", np.uint8)
    return letters[ints(letters.size, length, dtype=np.uint8)]


@cuda.jit
def words_by_atomics(count, text):
    i = cuda.grid(1)
    if i < text.size and text[i] != SPACE and (i == 0 or text[i - 1] == SPACE):
        cuda.atomic.add(count, 0, 1)


@cuda.jit
def words_by_block(count, text):
    i = cuda.grid(1)
    starts_here = i < text.size and text[i] != SPACE and (i == 0 or text[i - 1] == SPACE)
    found = cuda.syncthreads_count(int32(starts_here))
    if cuda.threadIdx.x == 0:
        cuda.atomic.add(count, 0, found)


@cuda.jit
def words_by_passage(count, text):
    first = cuda.grid(1) * 200
    if first >= text.size:
        return
    found, in_word = 0, first > 0 and text[first - 1] != SPACE
    for letter in text[first : first + 200]:
        if letter == SPACE:
            in_word = False
        elif not in_word:
            in_word = True
            found += 1
    cuda.atomic.add(count, 0, found)


@family(
    words_atomics=(words_by_atomics, 1),
    words_blocks=(words_by_block, 1),
    words_passages=(words_by_passage, 200),
)
def word_count(scale, kernel, per_thread):
    n = 50_000_000 // scale
    return kernel, blocks(n, 256 * per_thread), 256, (zeros(1, dtype=np.int32), prose(n))


@cuda.jit
def encode_by_triple(out, data):
    alphabet = cuda.const.array_like(BASE_64)
    i = cuda.grid(1)
    if 3 * i < data.size:
        bits = int32(data[3 * i]) << 16 | int32(data[3 * i + 1]) << 8 | int32(data[3 * i + 2])
        for k in range(4):
            out[4 * i + k] = alphabet[bits >> (18 - 6 * k) & 63]


@cuda.jit
def encode_by_cases(out, data):
    i = cuda.grid(1)
    if 3 * i < data.size:
        bits = int32(data[3 * i]) << 16 | int32(data[3 * i + 1]) << 8 | int32(data[3 * i + 2])
        for k in range(4):
            digit = bits >> (18 - 6 * k) & 63
            if digit < 26:
                letter = 65 + digit
            elif digit < 52:
                letter = 71 + digit
            elif digit < 62:
                letter = digit - 4
            else:
                letter = 43 if digit == 62 else 47
            out[4 * i + k] = letter


@family(base_64_table=encode_by_triple, base_64_cases=encode_by_cases)
def base_64(scale, kernel):
    n = 20_000_000 // scale
    return kernel, blocks(n, 1024), 1024, (zeros(4 * n, dtype=np.uint8), ints(256, 3 * n, dtype=np.uint8))


@cuda.jit
def parse_decimal(out, text, starts):
    field = cuda.grid(1)
    if field >= out.size:
        return
    at, digits, divisor, after_point = starts[field], 0, 1.0, False
    while text[at] != 44:  # a comma
        if text[at] == 46:  # a point
            after_point = True
        else:
            digits = digits * 10 + int32(text[at]) - 48
            if after_point:
                divisor *= 10
        at += 1
    out[field] = digits / divisor


@alone
def parse_prices(scale):
    n = 5_000_000 // scale
    starts = starts_of(5 + ints(9, n))
    text = 48 + ints(10, starts[-1], seed=1, dtype=np.uint8)
    text[starts[1:] - 1] = ord(",")
    text[starts[1:][rand(n, seed=2) < 0.7] - 4] = ord(".")
    return parse_decimal, blocks(n, 256), 256, (zeros(n, dtype=np.float64), text, starts)


@cuda.jit
def count_each_afresh(counts, bases, k):
    i = cuda.grid(1)
    if i + k <= bases.size:
        code = 0
        for j in range(k):
            code = code * 4 + int64(bases[i + j])
        cuda.atomic.add(counts, code, 1)


@cuda.jit
def count_by_rolling(counts, bases, k):
    first = cuda.grid(1) * 64
    code, mask = 0, (1 << 2 * k) - 1
    for i in range(first, min(first + 63 + k, bases.size)):
        code = (code << 2 | int64(bases[i])) & mask
        if i - first >= k - 1:
            cuda.atomic.add(counts, code, 1)


@family(kmers_afresh=(count_each_afresh, 1), kmers_rolling=(count_by_rolling, 64))
def kmer_counts(scale, kernel, per_thread):
    """How often each word of 11 bases occurs in a genome that is rich in A and T."""
    n = 30_000_000 // scale
    bases = np.array([0, 0, 0, 1, 1, 2, 2, 3, 3, 3], np.uint8)[ints(10, n, dtype=np.uint8)]
    k = 11 if scale == 1 else 6
    return kernel, blocks(n, 128 * per_thread), 128, (zeros(4**k, dtype=np.int32), bases, k)


@cuda.jit
def run_table_in_global(final, text, starts, moves):
    line = cuda.grid(1)
    if line < final.size:
        state = 0
        for at in range(starts[line], starts[line + 1]):
            state = moves[state, text[at] & 31]
        final[line] = state


@cuda.jit
def run_table_in_shared(final, text, starts, moves):
    ours = cuda.shared.array((96, 32), int32)
    for k in range(cuda.threadIdx.x, 96 * 32, cuda.blockDim.x):
        ours[k >> 5, k & 31] = moves[k >> 5, k & 31]
    cuda.syncthreads()
    line = cuda.grid(1)
    if line < final.size:
        state = 0
        for at in range(starts[line], starts[line + 1]):
            state = ours[state, text[at] & 31]
        final[line] = state


@family(automaton_global=run_table_in_global, automaton_shared=run_table_in_shared)
def line_automaton(scale, kernel):
    """A state machine reads each line of a log."""
    lines = 600_000 // scale
    starts = starts_of(power_law(lines, 30, 600, seed=1))
    arguments = zeros(lines, dtype=np.int32), prose(starts[-1]), starts, skewed(96, 96, 32, seed=2)
    return kernel, blocks(lines, 256), 256, arguments

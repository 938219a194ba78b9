"""Bytes and bits: matching, checksums, edit distance and decoding."""

import numpy as np
from numba import cuda, int32, uint32

from benchmarks.timed.case import family
from benchmarks.timed.data import blocks, ints, power_law, shrunk, starts_of, zeros


@cuda.jit
def match_until_different(count, text, pattern):
    i = cuda.grid(1)
    if i + pattern.size > text.size:
        return
    for k in range(pattern.size):
        if text[i + k] != pattern[k]:
            return
    cuda.atomic.add(count, 0, 1)


@cuda.jit
def match_every_letter(count, text, pattern):
    i = cuda.grid(1)
    if i + pattern.size <= text.size:
        same = 0
        for k in range(pattern.size):
            same += text[i + k] == pattern[k]
        if same == pattern.size:
            cuda.atomic.add(count, 0, 1)


@family(motif_early_exit=match_until_different, motif_every_letter=match_every_letter)
def motif(scale, kernel):
    text = ints(4, 50_000_000 // scale, dtype=np.uint8)
    return kernel, blocks(text.size, 256), 256, (zeros(1, dtype=np.int32), text, text[100:112].copy())


def crc_table():
    table = np.arange(256, dtype=np.uint32)
    for _ in range(8):
        table = (table >> 1) ^ ((table & 1) * np.uint32(0xEDB88320))
    return table


CRC_TABLE = crc_table()


@cuda.jit(device=True)
def checksum(packet, table):
    crc = 0xFFFFFFFF
    for byte in packet:
        crc = table[(crc ^ byte) & 255] ^ (crc >> 8)
    return crc


@cuda.jit
def crc_by_constant_table(out, packets):
    i = cuda.grid(1)
    out[i] = checksum(packets[:, i], cuda.const.array_like(CRC_TABLE))


@cuda.jit
def crc_by_shared_table(out, packets):
    table = cuda.shared.array(256, uint32)
    table[cuda.threadIdx.x] = cuda.const.array_like(CRC_TABLE)[cuda.threadIdx.x]
    cuda.syncthreads()
    i = cuda.grid(1)
    out[i] = checksum(packets[:, i], table)


@cuda.jit
def crc_by_bits(out, packets):
    i = cuda.grid(1)
    crc = 0xFFFFFFFF
    for k in range(packets.shape[0]):
        crc ^= packets[k, i]
        for _ in range(8):
            crc = (crc >> 1) ^ 0xEDB88320 if crc & 1 else crc >> 1
    out[i] = crc


@family(crc_constant=crc_by_constant_table, crc_shared=crc_by_shared_table, crc_bitwise=crc_by_bits)
def crc(scale, kernel):
    n = shrunk(400_000, scale, 256)
    return kernel, n // 256, 256, (zeros(n, dtype=np.uint32), ints(256, 160, n, dtype=np.uint8))


@cuda.jit(device=True)
def edits(word, query, row):
    for j in range(query.size + 1):
        row[j] = j
    for i in range(word.size):
        corner, row[0] = row[0], i + 1
        for j in range(1, query.size + 1):
            best = min(row[j] + 1, row[j - 1] + 1, corner + (word[i] != query[j - 1]))
            corner, row[j] = row[j], best
    return row[query.size]


@cuda.jit
def edits_in_local(out, letters, starts, query):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = edits(letters[starts[i] : starts[i + 1]], query, cuda.local.array(33, int32))


@cuda.jit
def edits_in_global(out, letters, starts, query, rows):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = edits(letters[starts[i] : starts[i + 1]], query, rows[i])


@family(levenshtein_local=edits_in_local, levenshtein_global=edits_in_global)
def levenshtein(scale, kernel):
    n = 500_000 // scale
    starts = starts_of(4 + ints(24, n))
    letters, query = ints(26, starts[-1], seed=1, dtype=np.uint8), ints(26, 20, seed=2, dtype=np.uint8)
    scratch = (zeros(n, 33, dtype=np.int32),) if kernel is edits_in_global else ()
    return kernel, blocks(n, 128), 128, (zeros(n, dtype=np.int32), letters, starts, query, *scratch)


@cuda.jit
def decode_by_thread(out, values, starts):
    run = cuda.grid(1)
    if run < values.size:
        for i in range(starts[run], starts[run + 1]):
            out[i] = values[run]


@cuda.jit
def decode_by_eight(out, values, starts):
    run, member = divmod(cuda.grid(1), 8)
    if run < values.size:
        for i in range(starts[run] + member, starts[run + 1], 8):
            out[i] = values[run]


@cuda.jit
def decode_by_output(out, values, starts):
    i = cuda.grid(1)
    if i < out.size:
        low, high = 0, values.size
        while high - low > 1:
            middle = (low + high) >> 1
            if starts[middle] <= i:
                low = middle
            else:
                high = middle
        out[i] = values[low]


@family(
    run_length_thread=decode_by_thread, run_length_eight=decode_by_eight, run_length_output=decode_by_output
)
def run_length(scale, kernel):
    n = 10**6 // scale
    starts = starts_of(power_law(n, 8, 1000))
    threads = {decode_by_thread: n, decode_by_eight: 8 * n, decode_by_output: int(starts[-1])}[kernel]
    return (
        kernel,
        blocks(threads, 256),
        256,
        (zeros(starts[-1], dtype=np.int32), ints(999, n, seed=1), starts),
    )


@cuda.jit
def nearest_by_popc(out, hashes, known):
    i = cuda.grid(1)
    least = 64
    for other in known:
        least = min(least, cuda.popc(hashes[i] ^ other))
    out[i] = least


@cuda.jit
def nearest_by_clearing(out, hashes, known):
    i = cuda.grid(1)
    least = 64
    for other in known:
        difference, count = hashes[i] ^ other, 0
        while difference:
            difference &= difference - 1
            count += 1
        least = min(least, count)
    out[i] = least


@family(hamming_popc=nearest_by_popc, hamming_clearing=nearest_by_clearing)
def hamming(scale, kernel):
    n = shrunk(2**19, scale, 128)
    hashes, known = ints(2**62, n, dtype=np.int64), ints(2**62, 300, seed=1, dtype=np.int64)
    return kernel, n // 128, 128, (zeros(n, dtype=np.int32), hashes, known)

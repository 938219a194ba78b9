"""
The table of counts has a row for each digit and a column for each chunk, so its row-major order is
the order of the sorted keys: all the zeros, chunk by chunk, then all the ones. A scan of it says where
each chunk's keys of each digit end, and the entry before says where they begin. A warp then goes
through its chunk in order, so keys with the same digit keep theirs, and each pass leaves the work of
the earlier ones standing.

The usual mistakes are to lay the table out chunk by chunk, which sorts each chunk by itself, and to
take each key's place from an atomic, which hands places out in no particular order.
"""

import numpy as np
from numba import cuda, int32

# gap: your scan from puzzle 52, which a notebook has already if that cell has run
from warpwise.ptx import unrolled

FULL = 0xFFFFFFFF
ROUNDS = 32
TILE = 32 * ROUNDS  # the elements of one block, which is one warp


@cuda.jit(device=True)
def warp_scan(value):
    for offset in (1, 2, 4, 8, 16):
        earlier = cuda.shfl_up_sync(FULL, value, offset)
        if cuda.laneid >= offset:
            value = int32(value + earlier)
    return value


@cuda.jit
def sum_tiles(sums, a):
    total = int32(0)
    for r in unrolled(ROUNDS):
        i = cuda.blockIdx.x * TILE + 32 * r + cuda.laneid
        total = int32(total + (a[i] if i < a.size else int32(0)))
    total = warp_scan(total)
    if cuda.laneid == 31:
        sums[cuda.blockIdx.x] = total


@cuda.jit
def scan_tiles(a, sums):
    """`sums[b]` is the total of the tiles up to `b`."""
    first = cuda.blockIdx.x * TILE + cuda.laneid
    mine = cuda.local.array(ROUNDS, int32)
    for r in unrolled(ROUNDS):  # all the loads come first, so that they are in flight together
        mine[r] = a[first + 32 * r] if first + 32 * r < a.size else int32(0)
    for r in unrolled(ROUNDS):  # and no scan waits for the one before it
        mine[r] = warp_scan(mine[r])
    carry = sums[cuda.blockIdx.x - 1] if cuda.blockIdx.x > 0 else int32(0)
    for r in unrolled(ROUNDS):
        total = int32(carry + mine[r])
        if first + 32 * r < a.size:
            a[first + 32 * r] = total
        carry = cuda.shfl_sync(FULL, total, 31)


def scan_in_place(a):
    """For an array that is on the device, and stays there."""
    tiles = (a.size + TILE - 1) // TILE
    sums = cuda.device_array(tiles, np.int32)
    if tiles > 1:
        sum_tiles[tiles, 32](sums, a)
        scan_in_place(sums)
    scan_tiles[tiles, 32](a, sums)


# end gap

# gap: your other kernels
BITS = 8
DIGITS = 1 << BITS
CHUNK = 2048  # the keys of one block, which is one warp


@cuda.jit(device=True)
def digit_of(key, shift):
    return int32(key >> shift) & (DIGITS - 1)


@cuda.jit
def count_digits(table, keys, shift):
    counts = cuda.shared.array(DIGITS, int32)
    chunk = cuda.blockIdx.x
    for digit in range(cuda.laneid, DIGITS, 32):
        counts[digit] = 0
    cuda.syncthreads()
    for i in range(chunk * CHUNK + cuda.laneid, min((chunk + 1) * CHUNK, keys.size), 32):
        cuda.atomic.add(counts, digit_of(keys[i], shift), 1)
    cuda.syncthreads()
    for digit in range(cuda.laneid, DIGITS, 32):
        table[digit * cuda.gridDim.x + chunk] = counts[digit]


@cuda.jit
def scatter(out, keys, table, shift):
    places = cuda.shared.array(DIGITS, int32)  # where this chunk's next key of each digit goes
    chunk = cuda.blockIdx.x
    for digit in range(cuda.laneid, DIGITS, 32):
        entry = digit * cuda.gridDim.x + chunk
        places[digit] = table[entry - 1] if entry > 0 else 0
    cuda.syncthreads()
    for first in range(chunk * CHUNK, min((chunk + 1) * CHUNK, keys.size), 32):
        i = first + cuda.laneid
        key = keys[min(i, keys.size - 1)]  # Spare lanes come last of all, so they change no real key's rank.
        digit = digit_of(key, shift)
        peers = cuda.match_any_sync(FULL, int32(digit))
        rank = cuda.popc(peers & cuda.lanemask_lt())
        if i < keys.size:
            out[places[digit] + rank] = key
        cuda.syncthreads()
        if rank == 0:
            places[digit] += cuda.popc(peers)
        cuda.syncthreads()


# end gap


def radix_sort(keys):
    # gap
    source, target = cuda.to_device(keys), cuda.device_array_like(keys)
    chunks = (keys.size + CHUNK - 1) // CHUNK
    table = cuda.device_array(DIGITS * chunks, np.int32)
    for shift in range(0, 32, BITS):
        count_digits[chunks, 32](table, source, shift)
        scan_in_place(table)
        scatter[chunks, 32](target, source, table, shift)
        source, target = target, source
    return source.copy_to_host()
    # end gap

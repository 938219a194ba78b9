import numpy as np
from numba import cuda, int32

SCAN = 256


@cuda.jit
def scan_tiles(a, sums):
    cache = cuda.shared.array(SCAN, int32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    cache[t] = a[i] if i < a.size else 0
    cuda.syncthreads()
    offset = 1
    while offset < SCAN:
        v = cache[t - offset] if t >= offset else 0
        cuda.syncthreads()
        cache[t] += v
        cuda.syncthreads()
        offset *= 2
    if i < a.size:
        a[i] = cache[t]
    if t == SCAN - 1:
        sums[cuda.blockIdx.x] = cache[t]


@cuda.jit
def add_carry(a, sums):
    i = cuda.grid(1)
    if i < a.size and cuda.blockIdx.x > 0:
        a[i] += sums[cuda.blockIdx.x - 1]


def scan_in_place(d):
    tiles = (d.size + SCAN - 1) // SCAN
    sums = cuda.device_array(tiles, np.int32)
    scan_tiles[tiles, SCAN](d, sums)
    if tiles > 1:
        scan_in_place(sums)
        add_carry[tiles, SCAN](d, sums)


CHUNK = 1024


@cuda.jit
def count(table, keys, shift):
    counts = cuda.shared.array(256, int32)
    t, b = cuda.threadIdx.x, cuda.blockIdx.x
    counts[t] = 0
    cuda.syncthreads()
    for i in range(b * CHUNK + t, min((b + 1) * CHUNK, keys.size), 256):
        cuda.atomic.add(counts, (keys[i] >> shift) & 255, 1)
    cuda.syncthreads()
    table[t * cuda.gridDim.x + b] = counts[t]


@cuda.jit
def scatter(out, keys, table, shift):
    free = cuda.shared.array(256, int32)
    lane, b = cuda.laneid, cuda.blockIdx.x
    for d in range(lane, 256, 32):
        e = d * cuda.gridDim.x + b
        free[d] = table[e - 1] if e > 0 else 0
    cuda.syncwarp()
    for first in range(b * CHUNK, min((b + 1) * CHUNK, keys.size), 32):
        i = first + lane
        lanes = cuda.ballot_sync(0xFFFFFFFF, i < keys.size)
        if i < keys.size:
            key = keys[i]
            digit = (key >> shift) & 255
            peers = cuda.match_any_sync(lanes, digit)
            rank = cuda.popc(peers & cuda.lanemask_lt())
            out[free[digit] + rank] = key
        cuda.syncwarp()
        if i < keys.size and rank == 0:
            free[digit] += cuda.popc(peers)
        cuda.syncwarp()


def radix_sort(keys):
    old, new = cuda.to_device(keys), cuda.device_array_like(keys)
    chunks = (keys.size + CHUNK - 1) // CHUNK
    table = cuda.device_array(256 * chunks, np.int32)
    for shift in (0, 8, 16, 24):
        count[chunks, 256](table, old, shift)
        scan_in_place(table)
        scatter[chunks, 32](new, old, table, shift)
        old, new = new, old
    return old.copy_to_host()

"""
Each tile needs one number from the rest of the array: the total of all the tiles before it. So one
launch finds each tile's total, those are scanned, and a last launch scans each tile from its own
starting value. Scanning the totals is the same problem, 1,024 times smaller, so the function calls
itself. Writing only totals at first saves a trip, compared with scanning the tiles and then adding
to them.

A block here is one warp, which goes along its tile 32 elements at a time, so it needs neither shared
memory nor barriers. Puzzle 15's block scan does the job too. The `int32(…)` keep numba from widening
each sum to 64 bits, which would take two shuffles.

The usual mistakes are to scan the totals with a single block, which is right only while they fit in
one, and to add a tile's own total to it instead of the total of those before it.
"""

import numpy as np
from numba import cuda, int32

# gap: your kernels, and any helpers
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


def device_scan(a):
    # gap
    a_device = cuda.to_device(a)
    scan_in_place(a_device)
    return a_device.copy_to_host()
    # end gap

"""What one access by some warps costs: sectors of global memory, or wavefronts of shared memory.

The counters, the pictures and the playground all use these rules, which are tested against an H100's
recordings. Each array has an entry for each thread, and `warps` is in rising order.
"""

import numpy as np

from warpwise.hardware import BANK_BYTES, BANKS, SECTOR, WARP
from warpwise.sim.ir import Access
from warpwise.sim.values import Vector

# Addresses are divided by shifting, which NumPy does much faster.
_WORD_SHIFT = BANK_BYTES.bit_length() - 1
_LOW_BITS = 40  # enough for any sector or word, so that a pair sorts as one key: `high << _LOW_BITS | low`


def count_distinct(rising: np.ndarray) -> int:
    return int(np.count_nonzero(rising[1:] != rising[:-1])) + 1


def sectors(warps: np.ndarray, addresses: np.ndarray) -> int:
    """The distinct sectors of each warp, summed. An aligned access never straddles two."""
    return pieces(warps, addresses, SECTOR)


def pieces(warps: np.ndarray, addresses: np.ndarray, size: int) -> int:
    """The same for aligned pieces of any size that is a power of two."""
    keys = (warps << _LOW_BITS) | (addresses >> size.bit_length() - 1)
    is_sorted = (keys[1:] >= keys[:-1]).all()
    return count_distinct(keys if is_sorted else np.sort(keys))


def turns(warps: np.ndarray, places: np.ndarray, size: int = 1 << _LOW_BITS) -> tuple[np.ndarray, ...]:
    """Atomics on one place take turns, while those on others in the same piece of `size` places go along.

    For each piece that a warp reaches, returns the warp, the piece's first place, and the turns.
    """
    keys, threads = np.unique((warps << _LOW_BITS) | places, return_counts=True)
    keys -= keys % size
    starts = np.flatnonzero(_is_first(keys))
    return *np.divmod(keys[starts], 1 << _LOW_BITS), np.maximum.reduceat(threads, starts)


def loads_may_pair(op: Access) -> bool:
    """Whether lanes that ask for one address can share a place in a wavefront: see `service_groups`.

    Only an ordinary load can. `ldmatrix` reads one matrix at a time, whatever the addresses of its rows.
    """
    return op.kind == "load" and op.issue is None


def wavefronts(
    warps: np.ndarray, lanes: np.ndarray, addresses: np.ndarray, width: int, may_pair: bool
) -> tuple[int, int]:
    """The wavefronts that shared memory needs, and how many of them are due to bank conflicts.

    A wavefront serves one word from each bank, to any number of the threads of one service group.
    """
    words = addresses >> _WORD_SHIFT
    if width <= BANK_BYTES:
        # The usual case: a warp whose words all lie within one row of banks has no conflict.
        starts = np.flatnonzero(_is_first(warps))
        spans = np.maximum.reduceat(words, starts) - np.minimum.reduceat(words, starts)
        if spans.max() < BANKS:
            return len(starts), 0
    groups = service_groups(warps - warps[0], lanes, addresses, width, may_pair)
    # A wide access covers adjacent banks, so it conflicts exactly when its first word does.
    keys = np.sort((groups << _LOW_BITS) | words)
    keys = keys[_is_first(keys)]
    banks = keys & (BANKS - 1)
    depths = np.bincount((keys >> _LOW_BITS) * BANKS + banks, minlength=(int(groups[-1]) + 1) * BANKS)
    needed = depths.reshape(-1, BANKS).max(axis=1)
    total = int(needed.sum())
    return total, total - int(np.count_nonzero(needed))


def service_groups(warps: Vector, lanes: Vector, addresses: Vector, width: int, may_pair: bool) -> np.ndarray:
    """Numbers the groups of threads that shared memory serves together. `warps` counts from 0.

    Up to 32 bits, a group is a warp. For 64 bits it is half a warp, and for 128 bits a quarter. If a
    warp's lanes load in pairs, its groups are twice as large.
    """
    per_warp = width // BANK_BYTES
    if per_warp <= 1:
        return warps
    group_size: int | np.ndarray = WARP // per_warp
    if may_pair:
        group_size = np.where(_is_paired(warps, lanes, addresses), 2 * group_size, group_size)[warps]
    return warps * per_warp + lanes // group_size


def _is_paired(warps: np.ndarray, lanes: np.ndarray, addresses: np.ndarray) -> np.ndarray:
    """For each warp: does every lane `l` ask for the same address as `l ^ 1`, or every one as `l ^ 2`?"""
    absent = -1
    table = np.full((int(warps[-1]) + 1, WARP), absent, np.int64)
    table[warps, lanes] = addresses
    paired = np.zeros(len(table), bool)
    for distance in 1, 2:
        partners = table[:, np.arange(WARP) ^ distance]
        paired |= ((table == partners) | (table == absent) | (partners == absent)).all(axis=1)
    return paired


def _is_first(rising: np.ndarray) -> np.ndarray:
    """Marks the first of each run of equal numbers."""
    return np.concatenate(([True], rising[1:] != rising[:-1]))

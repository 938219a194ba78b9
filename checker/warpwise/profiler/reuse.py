"""Whether an access finds its data still in a cache.

It does if less than the cache's size of other data has been touched since that data last was. That amount is
the *reuse distance*. It is estimated from the times between accesses, by Eklöv and Hagersten's StatStack.
"""

import numpy as np

_STEPS = 200


def previous(keys: np.ndarray) -> np.ndarray:
    """For each access, the position of the last with the same key, or -1."""
    order = np.argsort(keys, kind="stable")
    positions = np.full(len(keys), -1)
    again = np.flatnonzero(np.diff(keys[order]) == 0)
    positions[order[again + 1]] = order[again]
    return positions


def since(earlier: np.ndarray, clock: np.ndarray) -> np.ndarray:
    """For each access, the time since the one at that position, or infinity."""
    return np.where(earlier < 0, np.inf, clock - clock[earlier])


def lifetime(times: np.ndarray, weights: np.ndarray, room: float) -> float:
    """How long a key stays in a cache with room for so many, if the clock ticks once for each access.

    An access `k` ticks into that time brings a new key if its own reuse time is over `k`. So the keys that
    come in all of it are the mean of all reuse times, with each capped at that time.
    """
    reused = np.isfinite(times)
    steps = np.geomspace(1, max(times[reused].max(initial=1), 2), _STEPS)
    shares = np.histogram(times[reused], [0, *steps], weights=weights[reused])[0] / weights.sum()
    arrived = np.cumsum(shares * steps) + steps * (1 - np.cumsum(shares))
    return float(np.interp(room, arrived, steps, right=np.finfo(np.float32).max))


def distinct(keys: np.ndarray) -> np.ndarray:
    """`np.unique`, but quick for keys that come in runs, as a warp's addresses do."""
    keys = np.sort(keys[np.diff(keys, prepend=-1) != 0], kind="stable")
    return keys[np.diff(keys, prepend=-1) != 0]

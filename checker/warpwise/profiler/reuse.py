"""Whether an access finds its data still in a cache.

It does if less than the cache's size of other data has been touched since that data last was. That amount is
the *reuse distance*. It is estimated from the times between accesses, by Eklöv and Hagersten's StatStack.
"""

import numpy as np


def reuse_times(keys: np.ndarray, clock: np.ndarray) -> np.ndarray:
    """For each access, the time since the last with the same key, or infinity."""
    order = np.argsort(keys, kind="stable")
    times = np.full(len(keys), np.inf)
    again = np.flatnonzero(np.diff(keys[order]) == 0)
    times[order[again + 1]] = np.diff(clock[order])[again]
    return times


def reuse_distances(times: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How many distinct keys each reuse has to outlast, if the clock ticks once for each access.

    An access `k` ticks into the wait brings a new key if its own reuse time is over `k`. Summed over the wait,
    that comes to the mean of all reuse times, with each capped at the length of the wait.
    """
    order = np.argsort(times)
    reused = order[: np.count_nonzero(np.isfinite(times))]
    rising, shares = times[reused], weights[reused] / weights.sum()
    distances = np.full(len(times), np.inf)
    distances[reused] = np.cumsum(rising * shares) + rising * (1 - np.cumsum(shares))
    return distances


def distinct(keys: np.ndarray) -> np.ndarray:
    """`np.unique`, but quick for keys that come in runs, as a warp's addresses do."""
    keys = np.sort(keys[np.diff(keys, prepend=-1) != 0], kind="stable")
    return keys[np.diff(keys, prepend=-1) != 0]

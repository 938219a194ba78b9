"""Arrays that are read again and again, and that may or may not stay in the L2 cache."""

from numba import cuda, float32

from benchmarks.timed.case import separately
from benchmarks.timed.data import rand, shrunk, zeros


@cuda.jit
def sum_in_passes(out, a, passes):
    """Each pass starts somewhere else, so that a block does not find its share in its own L1 cache."""
    i, threads = cuda.grid(1), cuda.gridsize(1)
    total = float32(0)
    for turn in range(passes):
        for k in range((i + turn * 37 * 256) % threads, a.size, threads):
            total += a[k]
    out[i] = total


@separately(reread_2_mb=(2, 200), reread_18_mb=(18, 40), reread_36_mb=(36, 20), reread_60_mb=(60, 12))
def rereads(scale, megabytes, passes):
    count = shrunk(1056, scale)
    return sum_in_passes, count, 256, (zeros(256 * count), rand(megabytes * 250_000 // scale), passes)

"""
A place in the output is a running total of ones and zeros. Within a warp, one ballot and one `popc`
do that scan. Across warps there are at most 8 counts, so each thread just adds up those before its
own.

The usual mistake is to take the ballot under `if keep`. The lanes that say no have to vote too, and
so do those past the end of `a`.
"""

from numba import cuda, float32, int32

FULL = 0xFFFFFFFF
MAX_WARPS = 8


@cuda.jit
def compaction_kernel(out, count, a):
    kept = cuda.shared.array(MAX_WARPS, int32)
    t = cuda.threadIdx.x
    warp = t // 32
    value = a[t] if t < a.size else float32(0)
    keep = value > 0
    # gap
    votes = cuda.ballot_sync(FULL, keep)
    if cuda.laneid == 0:
        kept[warp] = cuda.popc(votes)
    cuda.syncthreads()
    place = cuda.popc(votes & cuda.lanemask_lt())
    for earlier in range(warp):
        place += kept[earlier]
    if keep:
        out[place] = value
    if t == cuda.blockDim.x - 1:
        count[0] = place + keep
    # end gap

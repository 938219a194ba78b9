"""Puzzle 60 cross_entropy

Each row of `logits` has a score for every word, as the bits of a bfloat16 in a uint16, and the
int32 `targets[row]` is the right word. With `p` the softmax of the row, store `-log(p[target])` in
`loss[row]`, and `p` in `grad[row]`, less 1 at the target. Both are float32. Each row has a block of
1 to 32 whole warps, and its length is a multiple of 4. The logits are finite, but may be in the
hundreds.

- Each element of `logits` is read at most 2 times, and a thread may read one more besides.
- The work is shared evenly: no thread reads more of `logits` than 2 times its share (elements ÷
  threads, rounded up), plus 24 for rounding up to whole groups.
- Each element of `grad` is written only once.
- The accesses to `logits` and `grad` are coalesced: they move at most 1.5 times as many sectors as
  they fill.

Check it with: warpwise check 60
"""

import math

from numba import cuda, float32, uint32, uint64

from warpwise.ptx import st_global_v4, unpack_bf16x2, unrolled

FULL = 0xFFFFFFFF
MAX_WARPS = 32
LOWEST = float32(-3e38)  # below every logit. Unlike -inf, it can be subtracted from itself.


@cuda.jit(device=True)
def widen(bits):
    """The float32 with the value of a bfloat16."""
    return unpack_bf16x2(uint32(bits))[0]


@cuda.jit(device=True)
def load_four(bits, at):
    """`bits[at : at + 4]` as a tuple of float32, with one load. `at` must be a multiple of 4."""
    packed = bits.view(uint64)[at // 4]
    return unpack_bf16x2(uint32(packed)) + unpack_bf16x2(uint32(packed >> 32))


@cuda.jit(device=True)
def warp_pair(top, total):
    for offset in (16, 8, 4, 2, 1):
        other_top, other_total = (
            cuda.shfl_xor_sync(FULL, top, offset),
            cuda.shfl_xor_sync(FULL, total, offset),
        )
        new_top = max(top, other_top)
        total = total * math.exp(top - new_top) + other_total * math.exp(other_top - new_top)
        top = new_top
    return top, total


@cuda.jit(device=True)
def block_pair(top, total):
    """Merges the threads' running pairs, as in puzzle 23. Every thread must call it, and gets the result."""
    pairs = cuda.shared.array((2, MAX_WARPS), float32)
    top, total = warp_pair(top, total)
    if cuda.laneid == 0:
        pairs[0, cuda.threadIdx.x // 32], pairs[1, cuda.threadIdx.x // 32] = top, total
    cuda.syncthreads()
    has_warp = cuda.laneid < cuda.blockDim.x // 32
    return warp_pair(
        pairs[0, cuda.laneid] if has_warp else LOWEST, pairs[1, cuda.laneid] if has_warp else float32(0)
    )


@cuda.jit
def cross_entropy_kernel(loss, grad, logits, targets):
    row, words = cuda.blockIdx.x, logits.shape[1]
    first, stride = 4 * cuda.threadIdx.x, 4 * cuda.blockDim.x  # a thread takes four words at a time
    # Your code here (about 11 lines): find the row's `top` and `total`.
    # Your code here (about 9 lines): store the loss and the gradient.

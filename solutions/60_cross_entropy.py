"""
The first pass finds the row's largest logit and its sum of exponentials, as puzzle 23's running pair.
Those two numbers give the loss, and the second pass needs nothing else for the gradient. The probabilities
are never stored. Each bfloat16 becomes a float32 as it is loaded, so nothing is ever added up in 8 bits.
Loading `AHEAD` logits before using any keeps enough of those tiny loads in flight, and the total is
rescaled only once for all of them.

The usual mistake is to take the loss as `-log(probability)`. A probability below 10⁻⁴⁵ is 0 in float32,
and then the loss is infinite. `log(total) + (top - logit)` never makes that probability.
"""

import math

from numba import cuda, float32, uint32

from warpwise.ptx import unpack_bf16x2, unrolled

FULL = 0xFFFFFFFF
MAX_WARPS = 32
AHEAD = 8
LOWEST = float32(-3e38)  # below every logit. Unlike -inf, it can be subtracted from itself.


@cuda.jit(device=True)
def widen(bits):
    """The float32 with the value of a bfloat16."""
    return unpack_bf16x2(uint32(bits))[0]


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
    t, stride = cuda.threadIdx.x, cuda.blockDim.x
    # gap: find the row's `top` and `total`
    mine = cuda.local.array(AHEAD, float32)
    top, total = LOWEST, float32(0)
    for first in range(t, words, AHEAD * stride):
        new_top = top
        for k in unrolled(AHEAD):
            mine[k] = widen(logits[row, first + k * stride]) if first + k * stride < words else LOWEST
            new_top = max(new_top, mine[k])
        total *= math.exp(top - new_top)
        top = new_top
        for k in unrolled(AHEAD):
            total += math.exp(mine[k] - top)
    top, total = block_pair(top, total)
    # end gap
    # gap: store the gradient, and the loss
    target, scale = targets[row], float32(1) / total
    for first in range(t, words, AHEAD * stride):
        for k in unrolled(AHEAD):
            mine[k] = widen(logits[row, first + k * stride]) if first + k * stride < words else LOWEST
        for k in unrolled(AHEAD):
            word = first + k * stride
            if word < words:
                probability = math.exp(mine[k] - top) * scale
                if word == target:
                    loss[row] = math.log(total) + (top - mine[k])
                    probability -= float32(1)
                grad[row, word] = probability
    # end gap

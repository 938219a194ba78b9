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
    top, total = LOWEST, float32(0)
    for at in range(first, words, stride):
        four = load_four(logits[row], at)
        for x in four:
            new_top = max(top, x)
            total = total * math.exp(top - new_top) + math.exp(x - new_top)
            top = new_top
    top, total = block_pair(top, total)
    target = targets[row]
    if cuda.threadIdx.x == 0:
        loss[row] = math.log(total) + (top - widen(logits[row, target]))
    p = cuda.local.array(4, float32)
    for at in range(first, words, stride):
        four = load_four(logits[row], at)
        for k in unrolled(4):
            p[k] = math.exp(four[k] - top) / total
            if at + k == target:
                p[k] -= 1
        st_global_v4(grad, (row, at), (p[0], p[1], p[2], p[3]))

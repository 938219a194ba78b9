import math

import numpy as np
from numba import cuda, float32, int32, int64, uint32, uint64

from warpwise.ptx import unpack_bf16x2

FULL = 0xFFFFFFFF


@cuda.jit(device=True)
def widen(b):
    return unpack_bf16x2(uint32(b))[0]


@cuda.jit
def cross_entropy_kernel(loss, grad, logits, targets):
    m = cuda.shared.array(1024, float32)
    s = cuda.shared.array(1024, float32)
    row, t, B, W = cuda.blockIdx.x, cuda.threadIdx.x, cuda.blockDim.x, logits.shape[1]
    top, tot = float32(-3e38), float32(0)
    for c in range(t, W, B):
        v = widen(logits[row, c])
        nt = max(top, v)
        tot = tot * math.exp(top - nt) + math.exp(v - nt)
        top = nt
    m[t] = top
    s[t] = tot
    h = 512
    while h:
        cuda.syncthreads()
        if t < h and t + h < B:
            nt = max(m[t], m[t + h])
            s[t] = s[t] * math.exp(m[t] - nt) + s[t + h] * math.exp(m[t + h] - nt)
            m[t] = nt
        h //= 2
    cuda.syncthreads()
    lse = m[0] + math.log(s[0])
    y = targets[row]
    for c in range(t, W, B):
        v = widen(logits[row, c])
        p = math.exp(v - lse)
        if c == y:
            loss[row] = lse - v
            p -= float32(1)
        grad[row, c] = p

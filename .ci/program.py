"""A program for `warpwise run`, which has to work with plain numba too. It fails if a result is wrong."""

import numba
import numpy as np
from numba import cuda
from numba.cuda import random


@cuda.jit("void(float32[:], float32)")
def scale(a, factor):
    i = cuda.grid(1)
    if i < a.size:
        a[i] *= factor


@cuda.jit
def draw(out, states):
    out[cuda.grid(1)] = random.xoroshiro128p_uniform_float32(states, cuda.grid(1))


@numba.vectorize(["float32(float32, float32)"], target="cuda")
def add(a, b):
    return a + b


assert cuda.is_available() and cuda.detect()
stream, done, pinned = cuda.stream(), cuda.event(), cuda.pinned_array(100, np.float32)
pinned[:] = 1
d = cuda.to_device(pinned, stream)
scale[4, 32, stream](d, 2)
d.copy_to_host(pinned, stream)
done.record(stream)
done.synchronize()
assert (pinned == 2).all()

d[50:] = 4
assert cuda.reduce(lambda a, b: a + b)(add(d, d)) == 600

managed = cuda.managed_array(64, np.float32)
draw.forall(64, tpb=32)(managed, random.create_xoroshiro128p_states(64, seed=1))
cuda.synchronize()
assert len(set(managed.tolist())) == 64

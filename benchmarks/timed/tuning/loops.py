"""One loop in several spellings, which the compiler may or may not turn into the same code."""

import math

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import family, separately
from benchmarks.timed.data import (
    ints,
    rand,
    shrunk,
    zeros,
)


@cuda.jit
def weigh_in_memory(out, a, weights):
    i = cuda.grid(1)
    for k in range(weights.size):
        out[i] += weights[k] * a[k, i]


@cuda.jit
def weigh_by_zip(out, a, weights):
    i = cuda.grid(1)
    total = float32(0)
    for weight, value in zip(weights, a[:, i]):  # noqa: B905  (a kernel's zip takes no `strict`)
        total += weight * value
    out[i] = total


@cuda.jit
def weigh_backwards(out, a, weights):
    i = cuda.grid(1)
    total = float32(0)
    for k in range(weights.size - 1, -1, -1):
        if weights[k] == 0:
            continue
        total += weights[k] * a[k, i]
    out[i] = total


@family(blend_in_memory=weigh_in_memory, blend_by_zip=weigh_by_zip, blend_skipping_zeros=weigh_backwards)
def blend_frames(scale, kernel):
    """A weighted sum of 200 frames. A third of the weights are zero."""
    n = shrunk(2**17, scale, 128)
    return kernel, n // 128, 128, (zeros(n), rand(200, n), ints(3, 200).astype(np.float32))


@cuda.jit
def first_above_by_flag(out, levels, a):
    i = cuda.grid(1)
    found = -1
    for k in range(levels.size):
        if found < 0 and levels[k] > a[i]:
            found = k
    out[i] = found


@cuda.jit
def first_above_by_break(out, levels, a):
    i = cuda.grid(1)
    found = -1
    for k, level in enumerate(levels):
        if level > a[i]:
            found = k
            break
    out[i] = found


@cuda.jit
def first_above_by_sentinel(out, levels, a):
    i = cuda.grid(1)
    k = 0
    while True:
        if levels[k] > a[i]:
            out[i] = k
            return
        k += 1


@family(
    first_level_flag=first_above_by_flag,
    first_level_break=first_above_by_break,
    first_level_sentinel=first_above_by_sentinel,
)
def first_level(scale, kernel):
    """No search gets past the middle of the levels."""
    n = 2**21 // scale
    levels = np.linspace(0, 2, 200, dtype=np.float32)
    return kernel, n // 256, 256, (zeros(n, dtype=np.int32), levels, rand(n))


@cuda.jit
def swing(out, a, steps, exact, damped):
    """The flags never change, so the compiler may make a copy of the loop for each choice."""
    i = cuda.grid(1)
    angle, speed, dt = a[i], float32(0), float32(0.01)
    for step in range(steps):
        if exact:
            pull = math.sin(angle)
        else:
            pull = angle
        if damped:
            pull += float32(0.1) * speed * abs(speed)
        if step == 0:
            speed -= float32(0.5) * dt * pull
        else:
            speed -= dt * pull
        angle += dt * speed
    out[i] = angle


@separately(swing_flags_off=False, swing_flags_on=True)
def swings(scale, flag):
    n = 2**21 // scale
    return swing, n // 256, 256, (zeros(n), rand(n), 150, flag, flag)


@cuda.jit
def cubic_rereading(out, a, c):
    """A store to `out` might change `a`, so only the loads between two stores can be merged."""
    i = cuda.grid(1)
    out[i] = c[0]
    out[i] += c[1] * a[i]
    out[i] += c[2] * a[i] * a[i]
    out[i] += c[3] * a[i] * a[i] * a[i]


@cuda.jit
def cubic_at_once(out, a, c):
    i = cuda.grid(1)
    out[i] = c[0] + c[1] * a[i] + c[2] * a[i] * a[i] + c[3] * a[i] * a[i] * a[i]


@family(cubic_by_terms=cubic_rereading, cubic_merged_loads=cubic_at_once)
def cubic_terms(scale, kernel):
    n = 2**25 // scale
    return kernel, n // 256, 256, (zeros(n), rand(n), rand(4, seed=1))

"""
Each line of the lesson's NumPy becomes a kernel, or a part of one, with a thread or a warp for each element
of its result. Both layers share `layer` and `descend`. Every array is made before the loop, so a step is
six launches and no copy, and the host never waits for the card until the end.

The usual mistakes are to update `w2` before `inner_grad` has been worked out from it, which still learns
but is not this descent, to forget to divide by the number of points, and to add to a gradient that still
holds the last step's.
"""

import math

import numpy as np
from numba import cuda, float32

# gap: your kernels
FULL = 0xFFFFFFFF
THREADS = 128


@cuda.jit
def layer(out, x, w, b, with_tanh):
    point, unit = divmod(cuda.grid(1), b.size)
    if point < len(x):
        total = b[unit]
        for k in range(len(w)):
            total += x[point, k] * w[k, unit]
        out[point, unit] = math.tanh(total) if with_tanh else total


@cuda.jit
def loss_and_grad(losses, step, scores, labels):
    """Turns `scores` into their gradient."""
    point = cuda.grid(1)
    count, classes = scores.shape
    if point < count:
        top, total = scores[point, 0], float32(0)
        for c in range(1, classes):
            top = max(top, scores[point, c])
        for c in range(classes):
            total += math.exp(scores[point, c] - top)
        loss = math.log(total) + top - scores[point, labels[point]]
        cuda.atomic.add(losses, step, loss / float32(count))
        for c in range(classes):
            probability = math.exp(scores[point, c] - top) / total
            scores[point, c] = (probability - float32(c == labels[point])) / float32(count)


@cuda.jit
def back_through_tanh(inner_grad, hidden, scores_grad, w2):
    point, unit = divmod(cuda.grid(1), len(w2))
    if point < len(hidden):
        total = float32(0)
        for c in range(w2.shape[1]):
            total += scores_grad[point, c] * w2[unit, c]
        inner_grad[point, unit] = total * (float32(1) - hidden[point, unit] * hidden[point, unit])


@cuda.jit
def descend(w, b, x, out_grad, rate):
    """A warp for each weight. The bias counts as one more row of them, whose input is always 1."""
    unit, k = cuda.blockIdx.x, cuda.blockIdx.y
    total = float32(0)
    for point in range(cuda.laneid, len(x), 32):
        total += out_grad[point, unit] * (x[point, k] if k < len(w) else float32(1))
    for offset in (16, 8, 4, 2, 1):
        total += cuda.shfl_down_sync(FULL, total, offset)
    if cuda.laneid == 0 and k < len(w):
        w[k, unit] -= rate * total
    elif cuda.laneid == 0:
        b[unit] -= rate * total


def blocks_for(threads):
    return (threads + THREADS - 1) // THREADS


# end gap


def train(points, labels, w1, b1, w2, b2, rate, steps):
    # gap
    points, labels, w1, b1, w2, b2 = map(cuda.to_device, (points, labels, w1, b1, w2, b2))
    (count, features), (units, classes), rate = points.shape, w2.shape, np.float32(rate)
    hidden = cuda.device_array((count, units), np.float32)
    inner_grad = cuda.device_array_like(hidden)
    scores = cuda.device_array((count, classes), np.float32)
    losses = cuda.to_device(np.zeros(steps, np.float32))
    for step in range(steps):
        layer[blocks_for(hidden.size), THREADS](hidden, points, w1, b1, True)
        layer[blocks_for(scores.size), THREADS](scores, hidden, w2, b2, False)
        loss_and_grad[blocks_for(count), THREADS](losses, step, scores, labels)
        back_through_tanh[blocks_for(hidden.size), THREADS](inner_grad, hidden, scores, w2)
        descend[(classes, units + 1), 32](w2, b2, hidden, scores, rate)
        descend[(units, features + 1), 32](w1, b1, points, inner_grad, rate)
    return tuple(array.copy_to_host() for array in (w1, b1, w2, b2, losses))
    # end gap

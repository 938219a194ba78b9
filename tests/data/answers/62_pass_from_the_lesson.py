import math

import numpy as np
from numba import cuda, float32


@cuda.jit
def layer(out, a, w, b, bend):
    i = cuda.grid(1)
    if i < out.size:
        r, c = i // out.shape[1], i % out.shape[1]
        total = b[c]
        for k in range(a.shape[1]):
            total += a[r, k] * w[k, c]
        out[r, c] = math.tanh(total) if bend else total


@cuda.jit
def loss_kernel(losses, step, scores_grad, scores, labels):
    r = cuda.grid(1)
    count, classes = scores.shape
    if r < count:
        top = scores[r, 0]
        for c in range(classes):
            top = max(top, scores[r, c])
        total = float32(0)
        for c in range(classes):
            total += math.exp(scores[r, c] - top)
        cuda.atomic.add(losses, step, (math.log(total) + top - scores[r, labels[r]]) / float32(count))
        for c in range(classes):
            p = math.exp(scores[r, c] - top) / total
            if c == labels[r]:
                p -= float32(1)
            scores_grad[r, c] = p / float32(count)


@cuda.jit
def back(hidden_grad, scores_grad, w2, hidden):
    i = cuda.grid(1)
    if i < hidden.size:
        r, u = i // hidden.shape[1], i % hidden.shape[1]
        total = float32(0)
        for c in range(w2.shape[1]):
            total += scores_grad[r, c] * w2[u, c]
        hidden_grad[r, u] = total * (float32(1) - hidden[r, u] ** 2)


@cuda.jit
def update(w, b, a, grad, rate):
    i = cuda.grid(1)
    if i < w.size:
        k, c = i // w.shape[1], i % w.shape[1]
        total, bias = float32(0), float32(0)
        for r in range(a.shape[0]):
            total += a[r, k] * grad[r, c]
            bias += grad[r, c]
        w[k, c] -= rate * total
        if k == 0:
            b[c] -= rate * bias


def blocks(n):
    return (n + 127) // 128


def train(points, labels, w1, b1, w2, b2, rate, steps):
    count, (units, classes) = len(points), w2.shape
    points, labels, w1, b1, w2, b2 = [cuda.to_device(a) for a in (points, labels, w1, b1, w2, b2)]
    losses = cuda.to_device(np.zeros(steps, np.float32))
    hidden = cuda.device_array((count, units), np.float32)
    hidden_grad = cuda.device_array((count, units), np.float32)
    scores = cuda.device_array((count, classes), np.float32)
    scores_grad = cuda.device_array((count, classes), np.float32)
    rate = np.float32(rate)
    for step in range(steps):
        layer[blocks(hidden.size), 128](hidden, points, w1, b1, True)
        layer[blocks(scores.size), 128](scores, hidden, w2, b2, False)
        loss_kernel[blocks(count), 128](losses, step, scores_grad, scores, labels)
        back[blocks(hidden.size), 128](hidden_grad, scores_grad, w2, hidden)
        update[blocks(w2.size), 128](w2, b2, hidden, scores_grad, rate)
        update[blocks(w1.size), 128](w1, b1, points, hidden_grad, rate)
    return [a.copy_to_host() for a in (w1, b1, w2, b2, losses)]

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Call, Case, Puzzle, Tolerance, normal
from warpwise.puzzle.rules import Limit, crossings, made_on_the_device, rounds_in_a_launch

WEIGHTS = "w1", "b1", "w2", "b2"


def spiral(rng: Generator, count: int, units: int, classes: int, rate: float, steps: int) -> Call:
    labels = (np.arange(count) % classes).astype(np.int32)
    radius = rng.uniform(0.1, 1, count)
    angle = 2 * np.pi * labels / classes + 4 * radius
    points = np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1).astype(np.float32)
    w1, b1 = 2 * normal(rng, 2, units), normal(rng, units)
    w2, b2 = normal(rng, units, classes) / 4, normal(rng, classes) / 4
    label = f"points: {count:,}, units: {units}, classes: {classes}, steps: {steps}"
    return Call(points=points, labels=labels, w1=w1, b1=b1, w2=w2, b2=b2, rate=rate, steps=steps, label=label)


def cases(rng: Generator) -> Iterator[Call]:
    yield spiral(rng, 3, 2, 2, rate=1.0, steps=1)
    yield spiral(rng, 1, 1, 2, rate=0.5, steps=2)
    yield spiral(rng, 129, 33, 3, rate=0.3, steps=3)
    for favourite in range(4):  # `exp` overflows, unless it is this class's score that is taken away
        confident = spiral(rng, 7, 5, 4, rate=0.1, steps=2)
        confident.inputs["b2"][favourite] += 120
        yield confident
    yield spiral(rng, 2000, 64, 8, rate=0.2, steps=2)
    yield spiral(rng, 96, 16, 3, rate=0.5, steps=50)


def train(
    points: np.ndarray,
    labels: np.ndarray,
    w1: np.ndarray,
    b1: np.ndarray,
    w2: np.ndarray,
    b2: np.ndarray,
    rate: float,
    steps: int,
) -> tuple[np.ndarray, ...]:
    w1, b1, w2, b2 = (each.astype(np.float64) for each in (w1, b1, w2, b2))
    is_label, losses = np.eye(len(b2))[labels], np.empty(steps)
    for step in range(steps):
        hidden = np.tanh(points @ w1 + b1)
        scores = hidden @ w2 + b2
        scores -= scores.max(axis=1, keepdims=True)
        log_p = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
        losses[step] = -(log_p * is_label).sum() / len(points)
        scores_grad = (np.exp(log_p) - is_label) / len(points)
        inner_grad = (scores_grad @ w2.T) * (1 - hidden**2)
        w2, b2 = w2 - rate * hidden.T @ scores_grad, b2 - rate * scores_grad.sum(axis=0)
        w1, b1 = w1 - rate * points.T @ inner_grad, b1 - rate * inner_grad.sum(axis=0)
    return w1, b1, w2, b2, losses


def rounds(case: Case) -> int:
    return 200 + 8 * case.b2.size * (len(case.points) + case.b1.size)


PUZZLE = Puzzle(
    task="Write the function `train(points, labels, w1, b1, w2, b2, rate, steps)`, and all its kernels. It "
    "takes `steps` steps of gradient descent, at least 1, exactly as the lesson's `numpy_train` does, and "
    "returns five new float32 NumPy arrays: `w1, b1, w2, b2, losses`. There are 1 to 2,000 points, each with "
    "2 coordinates and an int32 label, 1 to 64 hidden units and 2 to 8 classes. A point's scores may be over "
    "100 apart.",
    host_function=True,
    outputs=(*WEIGHTS, "losses"),
    reference=train,
    cases=cases,
    drawn_case=3,
    most_operations=5000,
    gpu_cases=lambda rng: [spiral(rng, 2000, 64, 5, rate=0.2, steps=20)],
    tolerance=Tolerance(relative=1e-5, absolute=5e-5),
    rules=[
        crossings(
            "The weights stay on the device: they come to the host once, at the end.", None, spare=1024
        ),
        rounds_in_a_launch(Limit("200 + 8 × classes × (points + units)", rounds)),
        made_on_the_device(["points", *WEIGHTS]),
    ],
    hints=[
        "Take `numpy_train` a line at a time. What is the shape of that line's result, and what would one "
        "thread loop over to make one element of it? Which lines must be finished before the next begins?",
        "Four kernels are enough: a layer, with or without `tanh`; the loss and `scores_grad`, with a thread "
        "for each point; `inner_grad`; and the update of one layer. Make every array before the loop. While "
        "you work, compare each one's `copy_to_host()` with NumPy's.",
        "The update gives a thread, or a warp, to each `w[k, unit]`. It adds up `x[point, k] * "
        "out_grad[point, unit]` over the points, and takes `rate` times that from the weight. A bias is the "
        "same with 1 for `x`. Launch both updates last, since `inner_grad` needs the old `w2`. Each point "
        "adds its loss ÷ points to `losses[step]` with an atomic, so start that array at zero.",
    ],
)

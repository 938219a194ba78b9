from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Call, Puzzle, normal, small
from warpwise.puzzle.rules import crossings, made_on_the_device, only_where, overlapping, rounds_in_a_launch

LONG = 200_000


def cases(rng: Generator) -> Iterator[Call]:
    yield Call(a=small(rng, 8))
    for size in (1, 2, 5, 1025, 4096, 20_003, LONG + 1, 300_003):
        yield Call(a=normal(rng, size))


PUZZLE = Puzzle(
    task="Write the function `overlap(a)`, and a kernel for it. `a` is a float32 NumPy array of any length "
    "from 1 up. Return the differences of its neighbours as a float32 NumPy array, which may be a pinned "
    "one: `result[0] = a[0]`, and `result[i] = a[i] - a[i - 1]`. From 200,000 elements up, work in chunks, "
    "so that some are copied while another's kernel runs.",
    host_function=True,
    outputs=("result",),
    reference=lambda a: np.diff(a, prepend=np.float32(0)),
    cases=cases,
    drawn_case=8,
    gpu_cases=lambda rng: [Call(a=normal(rng, 2**24 + 3))],
    rules=[
        only_where(lambda case: case.a.size >= LONG, overlapping(0.4)),
        crossings("`a` goes to the device once, and the result comes back once."),
        rounds_in_a_launch(1024),
        made_on_the_device(["a"]),
    ],
    hints=[
        "Give each chunk a stream, and queue its three jobs there. Which element does a chunk's kernel read "
        "that its own stream has not brought in?",
        "Keep whole arrays on both sides, pinned on the host, and copy slices of them. Give the kernel the "
        "whole arrays, with a `start` and a `stop`. An event can make it wait for the previous chunk's copy.",
        "For each chunk: `a_device[start:stop].copy_to_device(a_host[start:stop], stream)`, record a new "
        "event on `stream`, call the previous event's `wait(stream)`, launch with `[blocks, threads, "
        "stream]`, and `out_device[start:stop].copy_to_host(out_host[start:stop], stream)`. At the end, "
        "`cuda.synchronize()`.",
    ],
)

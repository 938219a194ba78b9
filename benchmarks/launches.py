# mypy: allow-untyped-defs, allow-untyped-decorators
"""Times launches by a program on the simulated card: many small ones, and ever larger ones.

python benchmarks/launches.py
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda, float32

import warpwise

LAUNCHES = 1000
ROUNDS = 3
BLOCK = 256
SIZES = (10_240, 102_400, 1_024_000, 10_240_000)


@cuda.jit
def axpy(out, a, factor):
    i = cuda.grid(1)
    if i < out.size:
        out[i] += factor * a[i]


@cuda.jit
def block_sums(out, a, factor):
    cache = cuda.shared.array(BLOCK, float32)
    t = cuda.threadIdx.x
    cache[t] = factor * a[cuda.grid(1)]
    cuda.syncthreads()
    stride = BLOCK // 2
    while stride:
        if t < stride:
            cache[t] += cache[t + stride]
        cuda.syncthreads()
        stride //= 2
    if t == 0:
        cuda.atomic.add(out, 0, cache[0])


def seconds(
    kernel: Any, threads: int, launches: int, place: Callable[[Any], Any], on_a_stream: bool
) -> float:
    """For one launch, with its share of the translation, and a number that differs each time."""
    with warpwise.simulated() as device:
        stream = cuda.stream() if on_a_stream else 0
        out, a = (place(np.ones(threads, np.float32)) for _ in range(2))
        start = time.perf_counter()
        for step in range(launches):
            kernel[threads // BLOCK, BLOCK, stream](out, a, np.float32(step))
        cuda.synchronize()
        elapsed = time.perf_counter() - start
    assert len(device.runs) == launches and not device.findings
    return elapsed / launches


def main() -> None:
    print(f"{LAUNCHES:,} launches of one block of {BLOCK} threads, best of {ROUNDS}, in ms each")
    for kernel in (axpy, block_sums):
        for what, place, on_a_stream in (
            ("device arrays", cuda.to_device, False),
            ("on a stream", cuda.to_device, True),
            ("host arrays", np.asarray, False),
        ):
            best = min(seconds(kernel, BLOCK, LAUNCHES, place, on_a_stream) for _ in range(ROUNDS))
            print(f"  {kernel.__name__:12}{what:15}{1000 * best:6.2f}")
    print("One launch, in ms, and as a multiple of one with a tenth of the threads")
    for kernel in (axpy, block_sums):
        previous = None
        for threads in SIZES:
            best = min(seconds(kernel, threads, 1, cuda.to_device, False) for _ in range(ROUNDS))
            ratio = f"{best / previous:6.1f}" if previous else ""
            print(f"  {kernel.__name__:12}{threads:15,}{1000 * best:9.1f}{ratio}")
            previous = best


if __name__ == "__main__":
    main()

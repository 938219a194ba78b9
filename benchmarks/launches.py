# mypy: allow-untyped-defs, allow-untyped-decorators
"""Times launches by a program on the simulated card: many small ones, and ever larger ones.

python benchmarks/launches.py
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda, float32

from warpwise.host.device import Device
from warpwise.host.takeover import simulating

LAUNCHES = 1000
ROUNDS = 5
BLOCK = 256
SIZES = (10_240, 102_400, 1_024_000, 10_240_000)
WAYS: dict[str, dict[str, Any]] = {
    "warpwise run": {"keep_runs": False},
    "simulated()": {},
    "  on a stream": {"on_a_stream": True},
    "  with host arrays": {"place": np.asarray},
}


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
    kernel: Any,
    threads: int,
    launches: int,
    place: Callable[[Any], Any] = cuda.to_device,
    on_a_stream: bool = False,
    keep_runs: bool = True,
) -> float:
    """For one launch, with its share of the translation, and a number that differs each time."""
    times = []
    for _ in range(ROUNDS):
        with simulating(Device(keep_runs=keep_runs)) as device:
            stream = cuda.stream() if on_a_stream else 0
            out, a = (place(np.ones(threads, np.float32)) for _ in range(2))
            start = time.perf_counter()
            for step in range(launches):
                kernel[threads // BLOCK, BLOCK, stream](out, a, np.float32(step))
            cuda.synchronize()
            times.append(time.perf_counter() - start)
        assert not device.findings
    return min(times) / launches


def main() -> None:
    print(f"{LAUNCHES:,} launches of one block of {BLOCK} threads, best of {ROUNDS}, in ms each")
    for kernel in (axpy, block_sums):
        for what, options in WAYS.items():
            print(f"  {kernel.__name__:12}{what:20}{1000 * seconds(kernel, BLOCK, LAUNCHES, **options):6.2f}")
    print("One launch, in ms, and as a multiple of one with a tenth of the threads")
    for kernel in (axpy, block_sums):
        previous = None
        for threads in SIZES:
            best = seconds(kernel, threads, 1)
            ratio = f"{best / previous:6.1f}" if previous else ""
            print(f"  {kernel.__name__:12}{threads:15,}{1000 * best:9.1f}{ratio}")
            previous = best


if __name__ == "__main__":
    main()

# mypy: allow-untyped-defs, allow-untyped-decorators
"""The time and the memory of a profile, for large launches and for ten times their threads. Needs Linux.

python -m benchmarks.large_launches
"""

import multiprocessing
import resource
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

from benchmarks.timed.tuning.products import product_in_tiles, product_plain
from warpwise import profile

Made = tuple[Any, ...]  # the arguments of `profile`


@cuda.jit
def add(out, a, b):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + b[i]


@cuda.jit
def scatter(out, a):
    i = cuda.grid(1)
    out[i * 2654435761 % out.size] = a[i]


def ones(*shape: int) -> np.ndarray:
    """Unlike zeros, these take their room at once, so that it is not put down to the profile."""
    return np.ones(shape, np.float32)


def along_vectors(kernel: Any, arrays: int) -> Callable[[int], Made]:
    return lambda times: (kernel, times * 10**8 // 256, 256, *(ones(times * 10**8) for _ in range(arrays)))


def of_matrices(kernel: Any) -> Callable[[int], Made]:
    return lambda times: (
        kernel,
        (128, 128 * times),
        (16, 16),
        ones(2048 * times, 2048),
        ones(2048 * times, 2048),
        ones(2048, 2048),
    )


LAUNCHES = {
    "Adding 10⁸ elements": along_vectors(add, 3),
    "Scattering them": along_vectors(scatter, 2),
    "A 2048³ product": of_matrices(product_plain),
    "The same in tiles": of_matrices(product_in_tiles(16)),
}


def cost(name: str, times: int) -> str:
    launch = LAUNCHES[name](times)
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    profile(*launch)
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{seconds:.1f} s, {(after - before) * 1024 / 1e6:.0f} MB"


def main() -> None:
    """Each runs in a new process, so that it pays for loading the compiler. The largest needs 13 GB."""
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in LAUNCHES:
            print(f"| {name} | {pool.apply(cost, (name, 1))} | {pool.apply(cost, (name, 10))} |", flush=True)


if __name__ == "__main__":
    main()

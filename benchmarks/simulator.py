# mypy: allow-untyped-defs, allow-untyped-decorators
"""Times `simulate`, with all its checks and counts, beside numba's own simulator.

python benchmarks/simulator.py           the ratios, then scaling and memory (about two minutes)
python benchmarks/simulator.py --ours    only our times
"""

import json
import math
import os
import statistics
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda, float32

TILE, THREADS = 16, 256


@cuda.jit
def add(out, a, b):
    i = cuda.grid(1)
    if i < a.size:
        out[i] = a[i] + b[i]


@cuda.jit
def tree_dot(out, a, b):
    cache = cuda.shared.array(THREADS, float32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    cache[t] = a[i] * b[i]
    cuda.syncthreads()
    stride = cuda.blockDim.x // 2
    while stride > 0:
        if t < stride:
            cache[t] += cache[t + stride]
        cuda.syncthreads()
        stride //= 2
    if t == 0:
        out[cuda.blockIdx.x] = cache[0]


@cuda.jit
def tiled_matmul(out, a, b):
    a_tile = cuda.shared.array((TILE, TILE), float32)
    b_tile = cuda.shared.array((TILE, TILE), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    col, row = cuda.grid(2)
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        a_tile[y, x] = a[row, start + x]
        b_tile[y, x] = b[start + y, col]
        cuda.syncthreads()
        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        cuda.syncthreads()
    out[row, col] = total


Workload = tuple[Any, Any, Any, np.ndarray, np.ndarray, np.ndarray]
"""The kernel, the grid, the block, the two inputs and the expected output."""


def integers(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(-8, 9, shape).astype(np.float32)


def vector_add(threads: int) -> Workload:
    a, b = integers(2, threads)
    return add, -(-threads // THREADS), THREADS, a, b, a + b


def workloads() -> dict[str, Workload]:
    (a, b), (left, right) = integers(2, 64 * THREADS), integers(2, 64, 64)
    return {
        "add, 16,384 threads": vector_add(16384),
        "tree dot, 64 × 256": (tree_dot, 64, THREADS, a, b, (a * b).reshape(64, -1).sum(axis=1)),
        "tiled 64³ matmul, 16 × 16": (tiled_matmul, (4, 4), (TILE, TILE), left, right, left @ right),
    }


def ours(kernel: Any, grid: Any, block: Any, *arrays: np.ndarray) -> None:
    from warpwise import simulate

    run = simulate(kernel, grid, block, *arrays)
    assert not run.findings and run.counts.global_load_sectors


def numbas(kernel: Any, grid: Any, block: Any, *arrays: np.ndarray) -> None:
    kernel[grid, block](*arrays)


def seconds(launch: Callable[..., None], workload: Workload, repeats: int) -> float:
    kernel, grid, block, a, b, expected = workload
    times = []
    for _ in range(repeats):
        out, start = np.zeros_like(expected), time.perf_counter()
        launch(kernel, grid, block, out, a, b)
        times.append(time.perf_counter() - start)
        assert np.array_equal(out, expected)
    return statistics.median(times)


def main() -> None:
    if "--numba" in sys.argv:
        print(json.dumps({name: seconds(numbas, each, 1) for name, each in workloads().items()}))
        return
    mine = {name: seconds(ours, each, 21) for name, each in workloads().items()}
    if "--ours" in sys.argv:
        print("\n".join(f"{name:28}{1000 * each:8.2f} ms" for name, each in mine.items()))
        return
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    theirs = json.loads(subprocess.check_output([sys.executable, __file__, "--numba"], env=environment))
    ratios = [theirs[name] / mine[name] for name in mine]
    for name, ratio in zip(mine, ratios, strict=True):
        print(
            f"{name:28} numba {theirs[name]:6.2f} s   ours {1000 * mine[name]:6.2f} ms   {ratio:6,.0f} times"
        )
    print(f"geometric mean: {math.prod(ratios) ** (1 / len(ratios)):,.0f} times")

    sizes = [10**5, 10**6, 10**7]
    costs = [seconds(ours, vector_add(size), 5) for size in sizes]
    for size, cost, previous in zip(sizes, costs, [0, *costs], strict=False):
        print(
            f"add, {size:>10,} threads: {1000 * cost:7.1f} ms"
            + (f", {cost / previous:.1f} times the last" if previous else "")
        )
    tracemalloc.start()
    seconds(ours, vector_add(10**6), 1)
    print(
        f"add, 1,000,000 threads: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB allocated at the peak, "
        "arrays included"
    )


if __name__ == "__main__":
    main()

# mypy: allow-untyped-defs, allow-untyped-decorators
"""The most that this card was seen to do, by kernels that do nothing else."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import cuda, float32
from numba.types import float16

from warpwise import ptx
from warpwise.gpu.job import Job, Launch
from warpwise.gpu.timing import median_seconds
from warpwise.hardware import WARP, WARPGROUP
from warpwise.ptx import Mma, TileFormat, Wgmma, unrolled
from warpwise.sim.geometry import Geometry
from warpwise.source.function import capture
from warpwise.staging.instruction import AMPERE, ONLY_HOPPER

ELEMENTS, THREADS, REPEATS = 1 << 27, 256, 512
WARP_MMA, GROUP_MMA, TILE = Mma(), Wgmma(256), TileFormat(256, 64, swizzle=128)


@cuda.jit
def copy_kernel(out, a):
    ptx.st_global_v4(out, 4 * cuda.grid(1), ptx.ld_global_v4(a, 4 * cuda.grid(1)))


@cuda.jit
def read_kernel(out, a):
    x, y = ptx.ld_global_v4(a, 4 * cuda.grid(1)), ptx.ld_global_v4(a, 4 * (cuda.grid(1) + cuda.gridsize(1)))
    if x[0] + x[1] + x[2] + x[3] + y[0] + y[1] + y[2] + y[3] < 0:  # never, but the compiler cannot know
        out[0] = 0


@cuda.jit
def mma_kernel(out, a):
    left, right = cuda.local.array(8, float16), cuda.local.array(4, float16)
    total = cuda.local.array((16, 4), float32)
    for v in unrolled(8):
        left[v] = right[v // 2] = a[8 * cuda.threadIdx.x + v]
    for v in unrolled(64):
        total[v // 4, v % 4] = v
    for _ in range(REPEATS):
        for tile in unrolled(16):
            WARP_MMA(total[tile], left, right)
    for tile in unrolled(1, 16):
        total[0, 0] += total[tile, 0]
    out[cuda.grid(1)] = total[0, 0]


@cuda.jit(launch_bounds=(THREADS, 1))
def wgmma_kernel(out, a):
    tile, total = cuda.shared.array(TILE.size, float16, alignment=1024), cuda.local.array(128, float32)
    for i in range(cuda.threadIdx.x, TILE.size, THREADS):
        tile[i] = a[i]
    ptx.fence_proxy_async()
    cuda.syncthreads()
    for repeat in range(REPEATS):
        ptx.wgmma_fence()
        for step in unrolled(4):
            GROUP_MMA(total, TILE.descriptor(tile, step), TILE.descriptor(tile, step), repeat + step > 0)
        ptx.wgmma_commit_group()
        ptx.wgmma_wait_group(1)
    ptx.wgmma_wait_group(0)
    out[cuda.grid(1)] = total[0]


@dataclass(frozen=True)
class Ceilings:
    bytes_per_second: float
    flops_per_second: float | None  # on float16, if the course has an instruction for these tensor cores


def flops(product: Mma | Wgmma) -> int:
    return 2 * product.m * product.n * product.k


class MeasureCeilings:
    """A task for the worker process."""

    kernel, arguments = capture(copy_kernel), ()

    def perform(self, compiled: Callable[[], None]) -> Ceilings:
        device = cuda.get_current_device()
        data = np.random.default_rng(0).random(ELEMENTS, np.float32)
        arrays = cuda.device_array_like(data), cuda.to_device(data)
        processors = device.MULTIPROCESSOR_COUNT
        work = {  # each kernel, its blocks, and the bytes that it moves or its floating-point operations
            "copy": (copy_kernel, ELEMENTS // 4 // THREADS, 2 * data.nbytes),
            "read": (read_kernel, ELEMENTS // 8 // THREADS, data.nbytes),
        }
        if ONLY_HOPPER.met_by(tuple(device.compute_capability)):
            products = processors * THREADS // WARPGROUP * REPEATS * TILE.steps
            work["tensor"] = (wgmma_kernel, processors, products * flops(GROUP_MMA))
        elif AMPERE.met_by(tuple(device.compute_capability)):
            products = 2 * processors * THREADS // WARP * REPEATS * 16  # A warp has 16 accumulators.
            work["tensor"] = (mma_kernel, 2 * processors, products * flops(WARP_MMA))
        with warnings.catch_warnings(action="ignore"):
            launches = {}
            for name, (kernel, blocks, _) in work.items():
                launches[name] = Launch(Job(capture(kernel), Geometry.of(blocks, THREADS), arrays))
            compiled()
            seconds = median_seconds(launches)
        rates = {name: amount / seconds[name] for name, (_, _, amount) in work.items()}
        return Ceilings(max(rates["copy"], rates["read"]), rates.get("tensor"))

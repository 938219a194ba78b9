"""Measures each figure of `hardware.Rates` on a card, and saves them.

python -m benchmarks.rates [FILE]
"""

import json
import sys
import warnings
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from numba import cuda, float32, float64, uint32

from benchmarks.rates import memory, pipes
from warpwise.gpu import ceilings
from warpwise.gpu.job import Job, Launch
from warpwise.gpu.machine import require_card
from warpwise.gpu.timing import median_seconds
from warpwise.hardware import BANKS, BURST, H100_MULTIPROCESSORS, LINE, SECTOR, WARP, Rates
from warpwise.ptx import TensorMap
from warpwise.sim.geometry import Geometry
from warpwise.source.function import capture

Figures = Iterator[tuple[str, float]]
SMS, THREADS, KB, MB, GB = H100_MULTIPROCESSORS, 256, 1 << 10, 1 << 20, 1 << 30
FULL = 8 * SMS  # so many blocks fill the card, with 64 warps on each SM
WORD = 4


def seconds(kernel: Any, grid: int, block: int, *arguments: Any, shared_bytes: int = 0) -> float:
    launch = Launch(Job(capture(kernel), Geometry.of(grid, block), arguments, shared_bytes))
    return median_seconds({"": launch})[""]


class Card:
    def __init__(self) -> None:
        self.out = np.zeros(2 * WARP, np.float32)
        self.floats, self.integers = (
            cuda.to_device(np.ones(GB // WORD, np.float32)),
            cuda.to_device(np.ones(KB, np.int32)),
        )
        self.clock = 1e6 / (seconds(pipes.wait_for, 1, 1, 2 * 10**6) - seconds(pipes.wait_for, 1, 1, 10**6))
        self.launch = seconds(pipes.nothing, 1, WARP, self.out)
        self.ceilings = ceilings.MeasureCeilings().perform(lambda: None)

    def cycles(self, *launch: Any, **options: Any) -> float:
        return (seconds(*launch, **options) - self.launch) * self.clock

    def launches(self) -> Figures:
        """Kernels that do nothing: one block, many blocks, and blocks so large that an SM holds one."""
        yield "clock", self.clock
        yield "launch_seconds", self.launch
        yield "block_seconds", self.cycles(pipes.nothing, MB, THREADS, self.out) / self.clock / MB
        yield (
            "block_latency",
            self.cycles(pipes.nothing, 1000 * SMS, THREADS, self.out, shared_bytes=200 * KB) / 1000,
        )

    def instructions(self) -> Figures:
        """A rate is a full SM's, with independent instructions. A latency is that of one warp's chain."""
        rounds = np.uint32(200)
        count = int(rounds) * pipes.UNROLL
        steps = {
            "integer": (pipes.INTEGER, uint32),
            "multiply": (pipes.MULTIPLY, uint32),
            "special": (pipes.SPECIAL, float32),
            "float64": (pipes.float64, float64),
            "shuffle": (pipes.SHUFFLE, uint32),
            "barrier": (pipes.barrier, uint32),
        }
        for name, step in steps.items():
            yield name, self.cycles(pipes.repeated(*step, 8), FULL, THREADS, self.out, rounds) / 64 / count
        yield "uniform", self.cycles(pipes.uniform, FULL, THREADS, self.out, rounds) / 64 / count
        for name in "special", "barrier":
            yield (
                f"{name}_latency",
                self.cycles(pipes.repeated(*steps[name], 1), 1, WARP, self.out, rounds) / count,
            )

    def tensor_cores(self) -> Figures:
        data = self.floats[: ceilings.TILE.size]
        out = cuda.device_array(2 * SMS * THREADS, np.float32)
        products = 2 * SMS * THREADS // WARP * ceilings.REPEATS * 16
        yield (
            "mma_flops",
            products
            * ceilings.flops(ceilings.WARP_MMA)
            / seconds(ceilings.mma_kernel, 2 * SMS, THREADS, out, data),
        )
        assert self.ceilings.flops_per_second
        yield "wgmma_flops", self.ceilings.flops_per_second

    def request(
        self,
        access: Any,
        nbytes: int,
        group: int = 1,
        stride: int = 1,
        shared_type: Any = None,
        rounds: int = 8,
    ) -> float:
        """An SM's cycles for a request, when each `group` of lanes goes to a random place in `nbytes`."""
        table = self.integers if access is memory.count else self.floats
        pitch = group * stride
        arguments = self.out, table, np.uint32(rounds), nbytes // WORD // pitch, pitch, group, stride
        return self.cycles(memory.scattered(access, shared_type), 2 * FULL, THREADS, *arguments) / (
            128 * rounds * memory.UNROLL
        )

    def caches(self) -> Figures:
        """A cache's size is where random reads of a growing table get slower."""
        in_l1 = self.request(memory.load, 64 * KB, rounds=64)
        yield "l1_line", in_l1 / WARP
        sizes = range(160 * KB, 256 * KB, 8 * KB)
        yield (
            "l1_bytes",
            max(size for size in sizes if self.request(memory.load, size, rounds=64) < 1.5 * in_l1),
        )
        line = self.request(memory.load, 16 * MB) / WARP
        yield "l2_line", line
        yield "l2_read", self.request(memory.load, 16 * MB, WARP, SECTOR // WORD) / WARP
        matrix, rounds = TensorMap(np.ones((4096, 2048), np.float16), memory.BOX, 128), 256
        sectors = 8 * rounds * matrix.nbytes // SECTOR
        yield "l2_copy", self.cycles(memory.boxes, FULL, WARP, matrix, 32, 32, rounds) / sectors
        yield "l2_write", (self.request(memory.store, 16 * MB, WARP, rounds=64) - line) / (LINE // SECTOR)
        yield "l2_update", self.request(memory.store, 16 * MB) / WARP - line
        # Of random reads in a table, the share `1 - l2_bytes / table` miss. Two tables give both unknowns.
        small, large = self.request(memory.load, 128 * MB), self.request(memory.load, GB)
        all_missing = (large * GB - small * 128 * MB) / (GB - 128 * MB)
        yield "l2_bytes", round(GB * (1 - large / all_missing))
        yield "scattered_dram_bytes", WARP * BURST * SMS * self.clock / all_missing
        yield "dram_bytes", self.ceilings.bytes_per_second

    def atomics(self) -> Figures:
        """Every thread on one cell. In shared memory, on random cells: those in one bank take turns."""
        yield "atomic_turn", self.request(memory.count, WORD, rounds=1) / WARP / SMS
        yield "float_atomic_turn", self.request(memory.add, WORD, rounds=1) / WARP / SMS
        turns = np.random.default_rng(0).multinomial(WARP, [1 / BANKS] * BANKS, 10**5).max(axis=1).mean()
        yield (
            "shared_float_turn",
            self.request(memory.add, memory.SHARED_WORDS * WORD, shared_type=float32) / turns,
        )

    def chase(self, nbytes: int, kernel: Any = memory.chase, chains: int = 1) -> float:
        """The cycles for one load, in a random walk through all the lines of a table."""
        order = np.random.default_rng(0).permutation(nbytes // LINE) * (LINE // WORD)
        links = np.zeros(nbytes // WORD, np.uint32)
        links[order] = np.roll(order, 1)
        starts = order[np.arange(WARP) % chains * (len(order) // chains)].astype(np.uint32)
        return self.cycles(kernel, 1, WARP, starts, links, np.uint32(1024)) / (1024 * memory.UNROLL)

    def latencies(self) -> Figures:
        yield "shared_latency", self.chase(16 * KB, memory.chase_in_shared)
        yield "l1_latency", self.chase(16 * KB)
        yield "l2_latency", self.chase(MB)
        yield "dram_latency", (one_line := self.chase(GB))
        yield "furthest", (self.chase(GB, chains=WARP) - 2 * (WARP - 1)) / one_line

        # With one load in flight for each warp of a full card, latency and bandwidth need about as long.
        lone = self.cycles(memory.stream, SMS, THREADS, self.out, self.floats) / 8
        both = self.cycles(memory.stream, FULL, THREADS, self.out, self.floats)
        moving = GB / self.ceilings.bytes_per_second * self.clock
        powers = np.arange(1, 8, 0.05)
        yield "knee", powers[np.abs((lone**powers + moving**powers) ** (1 / powers) - both).argmin()]


def main(path: Path) -> None:
    name = require_card().name
    warnings.simplefilter("ignore")  # numba warns of every small grid
    card, rates = Card(), {}
    for measure in (
        card.launches,
        card.instructions,
        card.tensor_cores,
        card.caches,
        card.atomics,
        card.latencies,
    ):
        for figure, value in measure():
            rates[figure] = float(f"{value:.3g}")
            print(f"{figure:24}{rates[figure]:g}", flush=True)
    record = {"version": 1, "card": name, "rates": {each.name: rates[each.name] for each in fields(Rates)}}
    path.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "records" / "rates.json")

"""How long each part of the card would take over a launch, if it never had to wait for another."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from warpwise.gpu.sass import Place
from warpwise.hardware import H100, H100_MULTIPROCESSORS, WARP_SCHEDULERS, ceil_div
from warpwise.profiler.launch import Launch, place_of
from warpwise.profiler.listing import Listing
from warpwise.profiler.occupancy import Occupancy
from warpwise.profiler.opcodes import Pipe, is_float64, pipe_of, turns_of
from warpwise.profiler.stalls import Stalls
from warpwise.profiler.traffic import Route, Traffic

ByLine = dict[Place, float]


@dataclass(frozen=True)
class Demand:
    seconds: float
    by_line: Mapping[Place, float]  # in any unit: only the shares matter


class Demands:
    def __init__(self, launch: Launch, listing: Listing, routes: dict[Route, Traffic], occupancy: Occupancy) -> None:
        self.launch, self.listing, self.routes, self.occupancy = launch, listing, routes, occupancy
        self.stalls = Stalls(listing, routes)

    def all(self) -> dict[str, Demand]:
        return {
            "dram": self.dram(),
            "l2": self.l2(),
            "l1": self.l1(),
            "atomics": self.atomics(),
            "issue": max(self.pipes().values(), key=lambda each: each.seconds),
            "tensor": self.tensor(),
            "latency": self.latency(),
            "blocks": Demand(self.launch.geometry.blocks * H100.block_seconds, {}),
        }

    def _by_line(self, amount: Callable[[Route, Traffic], float]) -> ByLine:
        totals: ByLine = defaultdict(float)
        for route, traffic in self.routes.items():
            totals[route.place] += amount(route, traffic)
        return totals

    def dram(self) -> Demand:
        moved = self._by_line(lambda route, traffic: traffic.dram_bytes)
        return Demand(sum(moved.values()) / H100.dram_bytes, moved)

    def l2(self) -> Demand:
        def cycles(route: Route, traffic: Traffic) -> float:
            if route.kind == "load":
                return max(traffic.l2_sectors * H100.l2_sector, traffic.l2_lines * H100.l2_request)
            if route.kind == "store":
                return max(traffic.l2_sectors * H100.l2_sector, traffic.l2_lines * H100.l2_store)
            return max(traffic.l2_sectors * H100.l2_sector, traffic.l2_lines * H100.l2_atomic)

        by_line = self._by_line(cycles)
        return Demand(sum(by_line.values()) / H100_MULTIPROCESSORS / H100.clock, by_line)

    def l1(self) -> Demand:
        def cycles(route: Route, traffic: Traffic) -> float:
            if route.space == "shared" and route.kind == "atomic":
                return traffic.on_one_bank * H100.shared_atomic
            return max(traffic.wavefronts, traffic.lines, traffic.l2_sectors / 2)

        by_line = self._by_line(cycles)
        for instruction, runs, _ in self.listing:
            by_line[instruction.place] += runs * {"SHFL": H100.shuffle, "BAR": H100.barrier}.get(instruction.name, 0)
        return self._on_busiest_sm(by_line)

    def atomics(self) -> Demand:
        return Demand(0, {})

    def pipes(self) -> dict[Pipe | None, Demand]:
        """A scheduler issues one instruction in a cycle, of any kind, and most pipes then take longer over it."""
        intervals = {
            Pipe.INTEGER: H100.integer,
            Pipe.MULTIPLY: H100.multiply,
            Pipe.UNIFORM: H100.uniform,
            Pipe.SPECIAL: H100.special,
            Pipe.FLOAT64: H100.float64,
        }
        cycles: dict[Pipe | None, ByLine] = {pipe: defaultdict(float) for pipe in (None, *intervals)}
        for instruction, runs, _ in self.listing:
            cycles[None][instruction.place] += runs / WARP_SCHEDULERS
            if (pipe := pipe_of(instruction)) in intervals:
                cycles[pipe][instruction.place] += runs * turns_of(instruction) * intervals[pipe] / WARP_SCHEDULERS
        return {pipe: self._on_busiest_sm(by_line) for pipe, by_line in cycles.items()}

    def tensor(self) -> Demand:
        cycles: ByLine = defaultdict(float)
        for op, costs in self.launch.costs.items():
            if multiply_adds := costs.get("tensor_multiply_adds"):
                rate = H100.wgmma_flops if op.instruction.engine else H100.mma_flops
                cycles[place_of(op.site)] += 2 * multiply_adds / rate * H100.clock * H100_MULTIPROCESSORS
        return self._on_busiest_sm(cycles)

    def latency(self) -> Demand:
        """A block stays until its slowest warp has finished, and each wave waits for the one before."""
        lifetimes = self._by_warp(self.stalls.cycles).max(axis=1) + H100.block_latency
        in_waves = np.average(lifetimes, weights=self.launch.weights) * self.occupancy.waves
        return Demand(max(in_waves, lifetimes.max()) / H100.clock, self.stalls.cycles)

    def _on_busiest_sm(self, cycles: ByLine) -> Demand:
        """An SM works for its own blocks alone, so a small grid or one long block leaves others idle."""
        blocks = self.launch.geometry.blocks
        share = sum(cycles.values()) / blocks * ceil_div(blocks, H100_MULTIPROCESSORS)
        return Demand(max(share, self._by_warp(cycles).sum(axis=1).max()) / H100.clock, cycles)

    def _by_warp(self, by_line: Mapping[Place, float]) -> np.ndarray:
        """Each sampled warp's part of these amounts, by block and warp."""
        launch = self.launch
        parts = np.zeros((len(launch.sampled), launch.geometry.block_warps))
        for place, amount in by_line.items():
            if place and launch.runs_at(place):
                parts += amount / launch.runs_at(place) * launch.warp_runs[launch.busiest[place]]
        return parts

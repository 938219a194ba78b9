"""The model: how long each part of the card would take over a launch, if it never had to wait for another."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum

import numpy as np

from warpwise.gpu.sass import Place
from warpwise.hardware import BANK_BYTES, H100, H100_MULTIPROCESSORS, WARP_SCHEDULERS, ceil_div
from warpwise.profiler.contention import Contention
from warpwise.profiler.launch import Launch, place_of
from warpwise.profiler.listing import Listing
from warpwise.profiler.occupancy import Occupancy
from warpwise.profiler.opcodes import Pipe, pipe_of, turns_of
from warpwise.profiler.stalls import Stalls
from warpwise.profiler.traffic import Route, Traffic, traffic_of
from warpwise.sim import ir

ByLine = dict[Place, float]


class Part(Enum):
    DRAM = "DRAM"
    L2 = "L2 cache"
    L1 = "L1 and shared"
    ATOMICS = "hottest cells"
    SCHEDULERS = "instructions"
    TENSOR = "tensor cores"
    WAITING = "latency"
    BLOCKS = "block starts"


@dataclass(frozen=True)
class Demand:
    seconds: float
    by_line: Mapping[Place, float]  # in any unit: only the shares matter
    imbalance: float = 1  # how much longer it takes than if all the SMs shared it evenly


class Demands:
    def __init__(
        self, launch: Launch, listing: Listing, occupancy: Occupancy, is_a_small_case: bool = False
    ) -> None:
        self.is_a_small_case = is_a_small_case
        self.launch, self.listing, self.occupancy = launch, listing, occupancy
        self.routes = traffic_of(launch, listing, occupancy)
        self.contention = Contention(launch, listing, occupancy)
        self.stalls = Stalls(listing, self.routes)
        self.lifetimes = self._by_warp(self.stalls.cycles).max(axis=1) + H100.block_latency
        """The cycles for which each sampled block stays: until its slowest warp has finished."""
        self.pipes = self._pipes()
        self.parts = {
            Part.DRAM: self._dram(),
            Part.L2: self._l2(),
            Part.L1: self._l1(),
            Part.ATOMICS: Demand(sum(self.contention.cycles.values()) / H100.clock, self.contention.cycles),
            Part.SCHEDULERS: max(self.pipes.values(), key=lambda each: each.seconds),
            Part.TENSOR: self._tensor_cores(),
            Part.WAITING: self._waiting(),
            Part.BLOCKS: Demand(launch.geometry.blocks * H100.block_seconds, {}),
        }

    @property
    def seconds(self) -> float:
        """Close to the longest demand, if no other is near it. Parts that are all busy hold each other up."""
        powers = sum(demand.seconds**H100.knee for demand in self.parts.values())
        return H100.launch_seconds + powers ** (1 / H100.knee)

    @property
    def is_tiny(self) -> bool:
        """Whether starting the launch takes longer than its work."""
        return self.seconds < 2 * H100.launch_seconds

    @property
    def telling(self) -> dict[Part, float]:
        """The seconds of each part. For a tiny launch, those that would tell with many more such blocks."""
        if not (self.is_tiny or self.is_a_small_case):
            return {part: demand.seconds for part, demand in self.parts.items()}
        working = (part for part in self.parts if part not in (Part.WAITING, Part.BLOCKS))
        return {part: self.parts[part].seconds / self.parts[part].imbalance for part in working}

    @property
    def dram_bytes(self) -> float:
        return sum(traffic.dram_bytes for traffic in self.routes.values())

    def shares(self) -> ByLine:
        """Each line's share of the time. A part of the card that has time to spare counts for little."""
        shares: ByLine = defaultdict(float)
        for part, seconds in self.telling.items():
            by_line = self.parts[part].by_line
            total = sum(by_line.values())
            for place in filter(by_line.get, by_line):
                shares[place] += seconds**H100.knee * by_line[place] / total
        total = sum(shares.values())
        return {place: share / total for place, share in shares.items()}

    def _dram(self) -> Demand:
        def seconds(route: Route, traffic: Traffic) -> float:
            in_order = traffic.dram_bytes - traffic.scattered_bytes
            return in_order / H100.dram_bytes + traffic.scattered_bytes / H100.scattered_dram_bytes

        by_line = self._by_line(seconds)
        return Demand(sum(by_line.values()), by_line)

    def _l2(self) -> Demand:
        def cycles(route: Route, traffic: Traffic) -> float:
            requests = traffic.l2_lines * H100.l2_line
            if route.kind == "load":
                read = (traffic.l2_sectors - traffic.l2_copies) * H100.l2_read
                return max(requests, read) + traffic.l2_copies * H100.l2_copy
            whole = traffic.l2_sectors - traffic.l2_updates
            return requests + whole * H100.l2_write + traffic.l2_updates * H100.l2_update

        by_line = self._by_line(cycles)
        return Demand(sum(by_line.values()) / H100_MULTIPROCESSORS / H100.clock, by_line)

    def _l1(self) -> Demand:
        """The L1 cache and shared memory are one unit, which serves a wavefront in each cycle."""

        def cycles(route: Route, traffic: Traffic) -> float:
            if route.space == "constant":
                return 2 * (traffic.words - traffic.requests)
            if route[1:] != ("shared", "atomic"):
                return max(traffic.wavefronts, traffic.lines * H100.l1_line, traffic.l2_lines)
            opcodes = " ".join(self.listing.opcodes_at(route.place))
            if (
                "ATOMS.CAS" in opcodes
            ):  # there is no such atomic, so threads compare and swap until they succeed
                return (
                    traffic.on_one_bank * H100.shared_float_turn * traffic.bytes / traffic.lanes / BANK_BYTES
                )
            return traffic.wavefronts if "ATOMS.POPC" in opcodes or "VOTE" in opcodes else traffic.on_one_bank

        by_line = self._by_line(cycles)
        for instruction, runs, _ in self.listing:
            if instruction.name == "SHFL":
                by_line[instruction.place] += runs * H100.shuffle
        return self._on_busiest_sm(by_line)

    def _pipes(self) -> dict[Pipe | None, Demand]:
        """A scheduler issues one instruction of any kind in a cycle. Most pipes then take longer over it."""
        intervals = {
            Pipe.INTEGER: H100.integer,
            Pipe.MULTIPLY: H100.multiply,
            Pipe.UNIFORM: H100.uniform,
            Pipe.SPECIAL: H100.special,
            Pipe.FLOAT64: H100.float64,
            Pipe.BARRIER: H100.barrier,
        }
        cycles: dict[Pipe | None, ByLine] = {pipe: defaultdict(float) for pipe in (None, *intervals)}
        for instruction, runs, _ in self.listing:
            cycles[None][instruction.place] += runs / WARP_SCHEDULERS
            if (pipe := pipe_of(instruction)) in intervals:
                cycles[pipe][instruction.place] += runs * turns_of(instruction) * intervals[pipe]
        return {pipe: self._on_busiest_sm(by_line) for pipe, by_line in cycles.items()}

    def _tensor_cores(self) -> Demand:
        cycles: ByLine = defaultdict(float)
        for op, costs in self.launch.costs.items():
            if isinstance(op, ir.Issue) and op.instruction.product:
                rate = H100.wgmma_flops if op.instruction.engine else H100.mma_flops
                cycles[place_of(op.site)] += (
                    2 * costs["tensor_multiply_adds"] / rate * H100.clock * H100_MULTIPROCESSORS
                )
        return self._on_busiest_sm(cycles)

    def _waiting(self) -> Demand:
        """Each wave of blocks waits for the one before, and the launch for its longest block."""
        in_waves = np.average(self.lifetimes, weights=self.launch.weights) * self.occupancy.waves
        return Demand(max(in_waves, self.lifetimes.max()) / H100.clock, self.stalls.cycles)

    def _by_line(self, amount: Callable[[Route, Traffic], float]) -> ByLine:
        totals: ByLine = defaultdict(float)
        for route, traffic in self.routes.items():
            totals[route.place] += amount(route, traffic)
        return totals

    def _on_busiest_sm(self, cycles: ByLine) -> Demand:
        """An SM works for its own blocks alone, so a small grid or one long block leaves others idle."""
        blocks = self.launch.geometry.blocks
        share = sum(cycles.values()) / blocks * ceil_div(blocks, H100_MULTIPROCESSORS)
        busiest = max(share, self._by_warp(cycles).sum(axis=1).max())
        return Demand(
            busiest / H100.clock,
            cycles,
            busiest * H100_MULTIPROCESSORS / sum(cycles.values()) if busiest else 1,
        )

    def _by_warp(self, by_line: Mapping[Place, float]) -> np.ndarray:
        """Each sampled warp's part of these amounts, by block and warp.

        The compiler does a short branch without a jump, so warps that skip its line issue its instructions
        too. Those runs are shared among all, or the few warps that take a rare branch would get them.
        """
        launch = self.launch
        parts = np.zeros((len(launch.sampled), launch.geometry.block_warps))
        for place, amount in by_line.items():
            if place and launch.runs_at(place):
                issued = max(self.listing.most_runs_at(place), launch.runs_at(place))
                in_passing = (issued - launch.runs_at(place)) / launch.warps
                parts += amount / issued * (launch.warp_runs[launch.busiest[place]] + in_passing)
        return parts

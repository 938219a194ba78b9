"""What a whole launch does, worked out from a sample of it."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from warpwise.diagnostics.site import Site
from warpwise.gpu.sass import Place
from warpwise.sim import ir
from warpwise.sim.sampling.nests import Nest, innermost_nests
from warpwise.sim.sampling.sample import Sampler
from warpwise.sim.sampling.tally import Costs


def place_of(site: Site) -> Place:
    return ((site.file, site.line), *(place_of(site.caller) if site.caller else ()))


class Launch:
    """A *run* is one warp going once through some code, with however many of its lanes."""

    def __init__(self, sampler: Sampler) -> None:
        self.sampler, self.program, self.geometry = sampler, sampler.program, sampler.geometry
        self.nests = innermost_nests(self.program)
        self.block_of = {op: block for block in self.program.blocks for op in (*block.ops, block.end)}
        self.sites = {place_of(op.site): op.site for op in self.program.ops}
        self.sampled = np.concatenate([each.blocks for each in sampler.rounds])
        alone = sampler.stands_alone(self.sampled)
        if alone.all():
            alone = ~alone
        self.weights = np.where(alone, 1, (self.geometry.blocks - int(alone.sum())) / (~alone).sum())
        """How many blocks each of the sample stands for."""
        self.warp_runs = {block: self._by_warp(block) for block in self.program.blocks}
        """For each basic block, its runs by sampled block and by warp."""
        self.runs = {block: float(self.weights @ runs.sum(axis=1)) for block, runs in self.warp_runs.items()}

    def _by_warp(self, block: ir.Block) -> np.ndarray:
        warps = self.geometry.block_warps
        parts = [
            each.tally.runs.get(block, np.zeros(len(each.blocks) * warps)) for each in self.sampler.rounds
        ]
        return np.concatenate(parts).reshape(-1, warps)

    @property
    def warps(self) -> int:
        return self.geometry.blocks * self.geometry.block_warps

    def scale(self, op: ir.Op) -> float:
        """What the sample's counts for an operation are multiplied by."""
        block = self.block_of[getattr(op, "issue", None) or op]
        return self.runs[block] / self.warp_runs[block].sum()

    @cached_property
    def costs(self) -> dict[ir.Op, Costs]:
        totals: dict[ir.Op, Costs] = defaultdict(lambda: defaultdict(float))
        for each in self.sampler.rounds:
            for op, costs in each.tally.costs.items():
                for name, amount in costs.items():
                    totals[op][name] += amount * self.scale(op)
        return totals

    @cached_property
    def busiest(self) -> dict[Place, ir.Block]:
        """Of the basic blocks that have a part of a line, the one that runs most."""
        ops = sorted(self.program.ops, key=lambda op: self.runs[self.block_of[op]])
        return {place_of(op.site): self.block_of[op] for op in ops}

    def runs_at(self, place: Place) -> float:
        return self.runs[self.busiest[place]]

    def lanes_at(self, place: Place) -> float:
        """How many of a warp's lanes are active there, on average."""
        block = self.busiest[place]
        lanes = sum(each.tally.lanes[block] for each in self.sampler.rounds)
        return lanes / max(self.warp_runs[block].sum(), 1)

    def divisions(self, place: Place, name: str = "divisions") -> float:
        """Above 0 if the line divides integers by a variable."""
        return sum(costs.get(name, 0) for costs in self._costs_by_line.get(place, ()))

    @cached_property
    def _costs_by_line(self) -> dict[Place, list[Costs]]:
        by_line = defaultdict(list)
        for op, costs in self.costs.items():
            by_line[place_of(op.site)].append(costs)
        return by_line

    def wide_divisions(self, place: Place) -> float:
        """The share of those whose numbers need more than 32 bits."""
        return self.divisions(place, "wide divisions") / (self.divisions(place) or 1)

    def is_scattered(self, op: ir.Access) -> bool:
        """Whether most lanes' addresses follow no stride, as when the data decides them."""
        return self.costs[op]["irregular"] > self.costs[op]["lanes"] / 2

    @cached_property
    def with_ptx(self) -> set[Place]:
        """The lines that have an instruction of `warpwise.ptx`."""
        return {place_of(op.site) for op in self.program.ops if isinstance(op, ir.Issue)}

    def nest_at(self, place: Place) -> Nest | None:
        return self._headed_by.get(place) or self.nests.get(self.busiest[place])

    @cached_property
    def _headed_by(self) -> dict[Place, Nest]:
        return {place_of(nest.loop.site): nest for nest in self.nests.values()}

    def entries(self, nest: Nest) -> float:
        """How often a warp begins the loop."""
        return self._entries[nest.loop]

    @cached_property
    def _entries(self) -> dict[ir.Loop, float]:
        return {op.loop: self.runs[self.block_of[op]] for op in self.program.ops if isinstance(op, ir.Enter)}

    def iterations(self, nest: Nest | None) -> float:
        """How often a warp runs its body. The kernel itself counts as a loop that each warp runs once."""
        if nest is None:
            return self.warps
        header = nest.blocks[0]
        body = [self.runs[block] for block in nest.blocks[1:] if self.nests[block] is nest]
        return max(*body, self.runs[header] - self.entries(nest), 0)

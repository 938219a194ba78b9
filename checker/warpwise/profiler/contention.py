"""Atomics that crowd onto a few cells. The L2 cache is cut into *slices*, and each does one at a time."""

from collections import defaultdict

import numpy as np

from warpwise.gpu.sass import Place
from warpwise.hardware import H100, LINE, SECTOR, slice_of
from warpwise.profiler.launch import Launch, place_of
from warpwise.profiler.listing import Listing
from warpwise.profiler.occupancy import Occupancy
from warpwise.sim import ir, traffic
from warpwise.sim.sampling.sample import Round
from warpwise.sim.sampling.tally import Touch


def is_merged(op: ir.Access, listing: Listing) -> bool:
    """If a warp adds integers to one cell, the compiler has it vote and send a single atomic.

    Shared memory can also count the lanes that add 1 to each cell.
    """
    opcodes = listing.opcodes_at(place_of(op.site))
    return op.array.dtype.kind in "iu" and any(each.startswith(("VOTE", "ATOMS.POPC")) for each in opcodes)


def looks_first(op: ir.Access) -> bool:
    """A maximum or minimum of floats is a load, and then a compare-and-swap only if that would change it."""
    return op.array.dtype.kind == "f" and op.update not in (np.add, np.subtract, ir.exchange)


class Contention:
    def __init__(self, launch: Launch, listing: Listing, occupancy: Occupancy) -> None:
        self.launch, self.listing, self.occupancy = launch, listing, occupancy
        self.cycles: dict[Place, float] = {}
        """Those of the busiest slice, by line."""
        self.hottest: dict[ir.Access, float] = {}
        """How many of an operation's atomics go to its most wanted cell."""
        self._count(launch.sampler.rounds, launch.weights)
        are_spread = any(most < launch.costs[op]["lanes"] / 2 for op, most in self.hottest.items())
        if are_spread and occupancy.waves > 2:  # They may still crowd at each moment, as with sorted keys.
            wave = launch.sampler.window(occupancy.resident * launch.geometry.block_threads, pace=None)
            self._count(list(wave), stands_for=None)

    def _count(self, rounds: list[Round], stands_for: np.ndarray | None) -> None:
        """Keeps the busiest slice. Without `stands_for`, the blocks are of one wave, which stands for all."""
        touches: dict[ir.Access, list[Touch]] = defaultdict(list)
        first = 0  # a batch's first warp, counting through all the rounds
        for each in rounds:
            for touch in each.tally.touches:
                if touch.op.kind == "atomic" and touch.op in self.launch.costs:
                    touches[touch.op].append(touch._replace(warps=touch.warps + first))
            first += len(each.blocks) * self.launch.geometry.block_warps
        by_slice: dict[object, dict[Place, float]] = defaultdict(lambda: defaultdict(float))
        for op, found in touches.items():
            busiest, cycles = self._busiest_slice(op, found, stands_for)
            by_slice[found[0].memory, busiest][place_of(op.site)] += cycles
        self.cycles = max((self.cycles, *by_slice.values()), key=lambda lines: sum(lines.values()))

    def _busiest_slice(
        self, op: ir.Access, touches: list[Touch], stands_for: np.ndarray | None
    ) -> tuple[int, float]:
        # Each request gets a number of its own, so that all can be counted at once.
        warps = np.concatenate([each.warps for each in touches])
        addresses = np.concatenate([each.addresses for each in touches])
        step = np.arange(len(touches)).repeat([len(each.warps) for each in touches])
        begins = (np.diff(warps, prepend=-1) != 0) | (np.diff(step, prepend=-1) != 0)
        requests = np.cumsum(begins, dtype=np.int64) - 1
        blocks = warps[begins] // self.launch.geometry.block_warps
        weights = np.array([each.weight for each in touches])[step[begins]]
        in_all = self.launch.costs[op]["requests"]
        if stands_for is None:
            weights = weights * min(self.occupancy.waves, in_all / weights.sum())
            scaled = np.ones(blocks.max() + 1)
        else:
            scaled = stands_for * (in_all / (weights @ stands_for[blocks]))

        def most(chosen: np.ndarray, places: np.ndarray, turns: np.ndarray) -> tuple[int, float]:
            return _most(places, blocks[chosen], weights[chosen] * turns, scaled)

        if stands_for is not None:
            self.hottest[op] = most(*traffic.turns(requests, addresses, 1))[1]
        chosen, places, turns = traffic.turns(requests, addresses, SECTOR)
        if is_merged(op, self.listing):
            turns = np.ones_like(turns)
        busiest, turns_there = most(chosen, slice_of(places), turns)
        cycles = turns_there * H100.atomic_turn
        if looks_first(op):  # Once the first threads have been, few others have anything to change.
            resident_threads = self.occupancy.resident * self.launch.geometry.block_threads
            cycles *= min(resident_threads / self.launch.costs[op]["lanes"], 1)
        elif op.array.dtype.kind == "f":
            # A sum of floats takes longer, and the next on its line has to wait.
            cycles = max(cycles, most(*traffic.turns(requests, addresses, LINE))[1] * H100.float_atomic_turn)
        return busiest, cycles


def _most(
    places: np.ndarray, blocks: np.ndarray, amounts: np.ndarray, stands_for: np.ndarray
) -> tuple[int, float]:
    """The place that gets most in the whole launch, and how much.

    A place that only one sampled block uses is that block's own, and the blocks that it stands for have
    others. So the largest block's part of each place counts once, and only the rest is extrapolated.
    """
    sampled = len(stands_for)
    pairs, pair_of = np.unique(places * sampled + blocks, return_inverse=True)
    by_pair = np.bincount(pair_of, amounts)
    starts = np.flatnonzero(np.diff(pairs // sampled, prepend=-1))
    extrapolated = by_pair * stands_for[pairs % sampled]
    others = np.add.reduceat(extrapolated, starts) - np.maximum.reduceat(extrapolated, starts)
    totals = np.maximum.reduceat(by_pair, starts) + others
    return int(pairs[starts[totals.argmax()]] // sampled), float(totals.max())

"""Follows a sample's accesses to global memory through the L1 and L2 caches, down to DRAM.

The sampled blocks are dealt out in *groups*, each as large as a multiprocessor (SM) holds at once, and an SM's
groups follow one another. That shows what a block reuses. What blocks on different SMs share in the L2 cache
does not show in a thin sample, so it is worked out for each array as a whole.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from warpwise.hardware import BURST, H100, H100_MULTIPROCESSORS, LINE, SECTOR, ceil_div
from warpwise.profiler.launch import Launch
from warpwise.profiler.occupancy import Occupancy
from warpwise.profiler.reuse import distinct, reuse_distances, reuse_times
from warpwise.sim import ir
from warpwise.sim.sampling.sample import Round
from warpwise.sim.state.memory import Memory
from warpwise.staging.threads import Agent

_SECTOR_BITS, _ARRAY_BITS = 36, 10  # A key is an SM's number, then an array's, then a sector's.
_SECTORS = (1 << _SECTOR_BITS) - 1
_MOST_ENTRIES = 1_500_000  # from each batch
_WINDOW_THREADS = 1 << 19


@dataclass
class Journey:
    """Of one operation's data, for the whole launch."""

    sectors: float = 0  # asked for by the groups. Warps that want one at the same moment ask once.
    l2_sectors: float = 0  # those that pass between the L1 and L2 caches
    l2_lines: float = 0  # the requests that carry them
    read_bursts: float = 0  # from DRAM
    written_bursts: float = 0
    fills: float = 0  # bursts that are read only because a write leaves a part of them as it was
    extent: float = 0  # the most bytes between the addresses of one group


class Caches:
    def __init__(self, launch: Launch, occupancy: Occupancy) -> None:
        self.launch, self.occupancy = launch, occupancy
        self.journeys: dict[ir.Access, Journey] = defaultdict(Journey)
        self.arrays: dict[Memory, set[ir.Access]] = defaultdict(set)
        self._bounds: dict[Memory, list[int]] = defaultdict(list)  # of the addresses in each access
        self._bytes: dict[ir.Access, float] = defaultdict(float)  # of the accesses that were followed
        rounds = [each for each in launch.sampler.rounds if each.tally.touches]
        for each in sorted(rounds, key=lambda each: each.tally.touched, reverse=True):
            if not self._bytes.keys() >= {touch.op for touch in each.tally.touches}:
                self._follow(each)
        for op, journey in self.journeys.items():
            scale = launch.costs[op]["bytes"] / self._bytes[op]
            for name in ("sectors", "l2_sectors", "l2_lines", "read_bursts", "written_bursts"):
                setattr(journey, name, getattr(journey, name) * scale)
        for memory, ops in self.arrays.items():
            self._share_between_sms(memory, ops)

    def _follow(self, batch: Round) -> None:
        occupancy, touches = self.occupancy, batch.tally.touches
        together = min(occupancy.blocks_at_once, len(batch.blocks))
        groups = ceil_div(len(batch.blocks), together)
        numbers = {memory: number for number, memory in enumerate(dict.fromkeys(each.memory for each in touches))}
        # A large sample is thinned to its first few groups.
        kept = together * max(round(groups * min(_MOST_ENTRIES / batch.tally.touched, 1)), 1)
        parts, followed, ops = [], [], {}
        for touch in touches:
            chosen = touch.blocks < kept
            self.arrays[touch.memory].add(touch.op)
            self._bounds[touch.memory] += touch.addresses.min(), touch.addresses.max()
            if chosen.any():
                owners = touch.blocks[chosen] // together << _ARRAY_BITS | numbers[touch.memory]
                parts.append(distinct(owners << _SECTOR_BITS | touch.addresses[chosen] // SECTOR))
                followed.append(touch)
                ops.setdefault(touch.op, len(ops))
                self._bytes[touch.op] += touch.weight * touch.op.width * np.count_nonzero(chosen)
        if not parts:
            return
        keys = np.concatenate(parts)
        group_of = keys >> _SECTOR_BITS + _ARRAY_BITS
        order = np.argsort(group_of, kind="stable")  # and within a group, by time
        keys, group_of = keys[order], group_of[order]
        step = np.arange(len(parts)).repeat([len(part) for part in parts])[order]
        op_of = np.array([ops[each.op] for each in followed])[step]
        weights = np.array([each.weight for each in followed])[step]
        clock = _clock(weights, np.array([each.skips for each in followed])[step])
        sm_of = group_of // occupancy.waves
        keys += (sm_of - group_of) << _SECTOR_BITS + _ARRAY_BITS

        begins_line = (np.diff(keys // (LINE // SECTOR), prepend=-1) != 0) | (np.diff(step, prepend=-1) != 0)
        crowd = occupancy.blocks_at_once / together  # the blocks on an SM, for each one in a group
        l1_distances = reuse_distances(reuse_times(keys, clock), weights) * crowd
        misses_l1 = l1_distances * LINE * np.average(begins_line, weights=weights) > occupancy.l1_bytes
        is_load = np.array([op.kind == "load" for op in ops])[op_of]
        misses_l1 |= ~is_load | np.array([op.agent is not Agent.THREAD for op in ops])[op_of]

        bursts = keys // (BURST // SECTOR)
        times = reuse_times(bursts, clock)
        on_card = crowd * min(self.launch.geometry.blocks, H100_MULTIPROCESSORS)
        fits = reuse_distances(times, weights) * on_card * BURST < H100.l2_bytes
        stays = times[fits].max(initial=0)  # how long a burst stays in the L2 cache
        writes = np.zeros(len(keys), bool)
        writes[~is_load] = reuse_times(bursts[~is_load], clock[~is_load]) > max(stays, BURST // SECTOR)
        reads = ~fits & np.array([op.kind != "store" for op in ops])[op_of]

        counted = {"sectors": True, "l2_sectors": misses_l1, "l2_lines": misses_l1 & begins_line}
        for name, chosen in (counted | {"read_bursts": reads, "written_bursts": writes}).items():
            for op, amount in zip(ops, np.bincount(op_of, weights * chosen), strict=True):
                setattr(self.journeys[op], name, getattr(self.journeys[op], name) + amount)
        for memory in numbers:
            first = [touch.addresses[touch.blocks == touch.blocks[0]] for touch in followed if touch.memory is memory]
            for op in self.arrays[memory] & ops.keys():
                self.journeys[op].extent = np.ptp(np.concatenate(first))

    def _share_between_sms(self, memory: Memory, ops: set[ir.Access]) -> None:
        """So far, each SM has fetched its own copy from DRAM."""
        journeys = [self.journeys[op] for op in ops]
        size = (max(self._bounds[memory]) - min(self._bounds[memory])) // BURST + 1
        for name in ("read_bursts", "written_bursts"):
            if wanted := sum(getattr(each, name) for each in journeys):
                share = self._reaching_dram(memory, wanted, size) / wanted
                for each in journeys:
                    setattr(each, name, getattr(each, name) * share)
        written = sum(each.written_bursts for each in journeys)
        stores = [op for op in ops if op.kind == "store"]
        if written and sum(self.launch.costs[op]["bytes"] for op in stores) < 0.9 * written * BURST:
            unread = max(1 - sum(each.read_bursts for each in journeys) / written, 0)
            for op in stores:
                if self.launch.costs[op]["bytes"] < 0.9 * self.launch.costs[op]["sectors"] * SECTOR:
                    self.journeys[op].fills = unread * self.journeys[op].written_bursts

    def _reaching_dram(self, memory: Memory, wanted: float, size: float) -> float:
        """Each burst has to come once. It comes again if the part of the array in use overflows the cache."""
        ops = self.arrays[memory]
        blocks = self.launch.geometry.blocks
        one_wave = wanted * BURST * min(self.occupancy.resident / blocks, 1)
        in_use = min(max(self.journeys[op].extent for op in ops) + one_wave, size * BURST)
        once = min(wanted, size)
        by_chance = once + (wanted - once) * max(1 - H100.l2_bytes / in_use, 0)
        if by_chance * BURST < H100.l2_bytes / 4:  # too little to be worth a closer look
            return by_chance
        if any(op.agent is not Agent.THREAD for op in ops):  # tiles, which the blocks of a wave take in step
            return min(by_chance, size * self.occupancy.waves)
        return min(by_chance, max(wanted * self._unshared.get(memory, 1), once if wanted > size else 0))

    @cached_property
    def _unshared(self) -> dict[Memory, float]:
        """For blocks that run at about the same time: the bursts that they touch together, over the sum of each's."""
        each_own: dict[Memory, int] = defaultdict(int)
        found: dict[Memory, list[np.ndarray]] = defaultdict(list)
        for batch in self.launch.sampler.window(_WINDOW_THREADS):
            keys = defaultdict(list)
            for touch in batch.tally.touches:
                keys[touch.memory].append(distinct(touch.blocks << _SECTOR_BITS | touch.addresses // BURST))
            for memory, parts in keys.items():
                own = distinct(np.concatenate(parts))
                each_own[memory] += len(own)
                found[memory].append(distinct(own & _SECTORS))
            if sum(len(part) for parts in found.values() for part in parts) * BURST > 4 * H100.l2_bytes:
                break
        return {memory: len(distinct(np.concatenate(found[memory]))) / own for memory, own in each_own.items()}


def _clock(weights: np.ndarray, skips: np.ndarray) -> np.ndarray:
    """It ticks for each access. At each skip it jumps by as many as the accesses so far have stood for."""
    positions = np.arange(len(weights))
    stood_for = np.cumsum(weights - 1) - (weights - 1)
    latest_skip = np.maximum.accumulate(np.where(np.diff(skips, prepend=-1) != 0, positions, 0))
    return positions + stood_for[latest_skip]

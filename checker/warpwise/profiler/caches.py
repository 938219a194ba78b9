"""Follows a sample's accesses to global memory through the L1 and L2 caches, down to DRAM.

A stream shows what the blocks on one multiprocessor (SM) reuse. What blocks on different SMs share in the L2
cache does not show in a thin sample, so that is worked out afterwards, for each array as a whole.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from warpwise.hardware import BURST, H100, H100_L2_BYTES, H100_MULTIPROCESSORS, LINE, SECTOR, USUAL_UNROLLING
from warpwise.profiler.launch import Launch
from warpwise.profiler.occupancy import Occupancy
from warpwise.profiler.reuse import distinct, lifetime, previous, since
from warpwise.profiler.streams import SECTOR_BITS, Stream
from warpwise.sim import ir
from warpwise.sim.sampling.tally import Touch
from warpwise.sim.state.memory import Memory
from warpwise.staging.threads import Agent

_FEW_BLOCKS = 8  # too few to show how much of an array a launch uses
_WINDOW_THREADS = 1 << 19  # about two waves


@dataclass
class Journey:
    """Of one operation's data, for the whole launch."""

    sectors: float  # that the SMs ask for
    l2_sectors: float  # those that the L1 cache lacks
    read_bursts: float  # from DRAM
    written_bursts: float
    fills: float = 0  # bursts that are read only because a write leaves a part of them as it was


class Caches:
    def __init__(self, launch: Launch, occupancy: Occupancy) -> None:
        self.launch, self.occupancy = launch, occupancy
        self.journeys: dict[ir.Access, Journey] = {}
        touches: dict[Memory, list[Touch]] = defaultdict(list)
        for batch in sorted(launch.sampler.rounds, key=lambda each: each.tally.touched, reverse=True):
            if any(touch.op not in self.journeys for touch in batch.tally.touches):
                self._follow(Stream.of(batch, occupancy))
            for touch in batch.tally.touches:
                touches[touch.memory].append(touch)
        for memory, found in touches.items():
            self._share_between_sms(memory, found)

    def _follow(self, stream: Stream) -> None:
        keys, clock, weights = stream.keys, stream.clock, stream.weights
        is_write = stream.where([op.kind != "load" for op in stream.ops])
        is_read = stream.where([op.kind != "store" for op in stream.ops])
        passes_l1 = is_write | stream.where([op.agent is not Agent.THREAD for op in stream.ops])

        # The L1 cache has room for so many lines, however few of their sectors it has fetched.
        line_times = since(previous(keys // (LINE // SECTOR)), clock)
        earlier = previous(keys)
        is_gone = since(earlier, clock) > lifetime(
            line_times, weights, self.occupancy.l1_bytes / LINE / stream.crowd
        )
        # Here all warps go in step. On a card, a warp issues several iterations' loads in a row.
        is_recent = (earlier >= 0) & (abs(stream.steps - stream.steps[earlier]) <= len(stream.ops))
        out_of_step = np.where(is_recent, USUAL_UNROLLING, 1)
        misses_l1 = np.where(passes_l1, 1, is_gone / out_of_step)

        bursts = keys // (BURST // SECTOR)
        times = since(previous(bursts), clock)
        each_burst = BURST * stream.crowd * min(self.launch.geometry.blocks, H100_MULTIPROCESSORS)
        # The cache keeps some data twice, so losses begin at about half its size.
        edge = [lifetime(times, weights, nbytes / each_burst) for nbytes in (H100.l2_bytes, H100_L2_BYTES)]
        reads = is_read * np.interp(times, edge, (0, 1)) * misses_l1
        writes = np.zeros(len(keys))
        times = since(previous(bursts[is_write]), clock[is_write])
        writes[is_write] = np.interp(times, edge, (0, 1)) / np.where(
            np.isfinite(times), out_of_step[is_write], 1
        )

        totals = np.array([stream.totals(amounts) for amounts in (1, misses_l1, reads, writes)])
        for op, nbytes, amounts in zip(stream.ops, stream.nbytes, totals.T, strict=True):
            self.journeys.setdefault(op, Journey(*amounts * self.launch.costs[op]["bytes"] / nbytes))

    def _share_between_sms(self, memory: Memory, touches: list[Touch]) -> None:
        """So far, each SM has had a copy of its own from DRAM."""
        costs, journeys = self.launch.costs, {touch.op: self.journeys[touch.op] for touch in touches}
        for name in ("read_bursts", "written_bursts"):
            if wanted := sum(getattr(each, name) for each in journeys.values()):
                share = self._reaching_dram(memory, touches, wanted) / wanted
                for each in journeys.values():
                    setattr(each, name, getattr(each, name) * share)
        written = sum(each.written_bursts for each in journeys.values())
        unread = written - sum(each.read_bursts for each in journeys.values())
        stores = [op for op in journeys if op.kind == "store"]
        if unread > 0 and sum(costs[op]["bytes"] for op in stores) < 0.9 * written * BURST:
            for op in stores:
                if costs[op]["bytes"] < 0.9 * costs[op]["sectors"] * SECTOR:
                    journeys[op].fills = journeys[op].written_bursts * unread / written

    def _reaching_dram(self, memory: Memory, touches: list[Touch], wanted: float) -> float:
        """Each burst has to come once. It comes again if the part of the array in use overflows the cache."""
        size = _extent([touch.addresses for touch in touches]) // BURST + 1
        if len(self.launch.sampled) < min(_FEW_BLOCKS, self.launch.geometry.blocks):
            size = len(memory.data) // BURST + 1
        once, block_warps = min(wanted, size), self.launch.geometry.block_warps
        of_one_block = _extent([touch.addresses[touch.warps < block_warps] for touch in touches[:64]])
        in_use = min(of_one_block + wanted * BURST / self.occupancy.waves, size * BURST)
        by_chance = once + (wanted - once) * max(1 - H100.l2_bytes / in_use, 0)
        if by_chance * BURST < H100.l2_bytes / 4 or by_chance < 1.1 * size < 1.2 * wanted:
            return by_chance  # a closer look could change little
        if any(touch.op.agent is not Agent.THREAD for touch in touches):  # tiles, which a wave takes in step
            return min(by_chance, size * self.occupancy.waves)
        return min(by_chance, max(wanted * self._unshared.get(memory, 1), once if wanted > size else 0))

    @cached_property
    def _unshared(self) -> dict[Memory, float]:
        """For blocks that run at about the same time: the share of their bursts that no other has too."""
        each_own: dict[Memory, int] = defaultdict(int)
        found: dict[Memory, list[np.ndarray]] = defaultdict(list)
        for batch in self.launch.sampler.window(_WINDOW_THREADS):
            keys = defaultdict(list)
            for touch in batch.tally.touches:
                blocks = touch.warps // self.launch.geometry.block_warps
                keys[touch.memory].append(distinct(blocks << SECTOR_BITS | touch.addresses // BURST))
            for memory, parts in keys.items():
                own = distinct(np.concatenate(parts))
                each_own[memory] += len(own)
                found[memory].append(distinct(own % (1 << SECTOR_BITS)))
            if sum(len(part) for parts in found.values() for part in parts) * BURST > 2 * H100_L2_BYTES:
                break
        return {
            memory: len(distinct(np.concatenate(found[memory]))) / own for memory, own in each_own.items()
        }


def _extent(addresses: list[np.ndarray]) -> int:
    """The bytes from the lowest to the highest."""
    ends = [end for each in addresses if len(each) for end in (each.min(), each.max())]
    return int(max(ends, default=0) - min(ends, default=0))

"""Follows a sample's accesses to global and local memory through the L1 and L2 caches, down to DRAM."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from warpwise.hardware import BURST, H100_L2_BYTES, H100_MULTIPROCESSORS, LINE, SECTOR, USUAL_UNROLLING
from warpwise.profiler.launch import Launch
from warpwise.profiler.occupancy import Occupancy
from warpwise.profiler.reuse import lifetime, previous, since
from warpwise.profiler.sharing import Sharing
from warpwise.profiler.streams import Stream
from warpwise.sim import ir
from warpwise.sim.sampling.tally import Touch
from warpwise.sim.state.memory import Memory
from warpwise.staging.threads import Agent

_DRIFT = 0.3  # Blocks drift apart, so losses grow gradually: from this far below a cache's size to above it.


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
        self._sharing = Sharing(launch, occupancy)
        self.journeys: dict[ir.Access, Journey] = {}
        touches: dict[Memory | None, list[Touch]] = defaultdict(list)  # by array, or None for local memory
        for batch in sorted(launch.sampler.rounds, key=lambda each: each.tally.touched, reverse=True):
            if any(touch.op not in self.journeys for touch in batch.tally.touches):
                self._follow(Stream.of(batch, occupancy))
            for touch in batch.tally.touches:
                touches[touch.memory if touch.memory.space == "global" else None].append(touch)
        for found in touches.values():
            self._share_between_sms(found)

    def _follow(self, stream: Stream) -> None:
        keys, clock, weights = stream.keys, stream.clock, stream.weights
        is_write = stream.where([op.kind != "load" for op in stream.ops])
        is_read = stream.where([op.kind != "store" for op in stream.ops])
        passes_l1 = is_write | stream.where([op.agent is not Agent.THREAD for op in stream.ops])

        # A cache has room for so many lines, however few of their sectors it has fetched.
        line_times = since(previous(keys // (LINE // SECTOR)), clock)
        in_l1 = lifetime(line_times, weights, self.occupancy.l1_bytes / LINE / stream.crowd)
        room = H100_L2_BYTES / LINE / stream.crowd / min(self.launch.geometry.blocks, H100_MULTIPROCESSORS)
        in_l2 = [lifetime(line_times, weights, room * (1 + side * _DRIFT)) for side in (-1, 1)]

        # Here all warps go in step. On a card, a warp issues the loads of several iterations in a row.
        earlier = previous(keys)
        is_recent = (earlier >= 0) & (abs(stream.steps - stream.steps[earlier]) <= len(stream.ops))
        in_a_row = np.where(
            is_recent & stream.where(list(map(self._is_batched, stream.ops))), USUAL_UNROLLING, 1
        )
        misses_l1 = np.where(passes_l1, 1, (since(earlier, clock) > in_l1) / in_a_row)

        bursts = keys // (BURST // SECTOR)
        reads = is_read * misses_l1 * np.interp(since(previous(bursts), clock), in_l2, (0, 1))
        writes = np.zeros(len(keys))
        writes[is_write] = np.interp(since(previous(bursts[is_write]), clock[is_write]), in_l2, (0, 1))

        totals = np.array([stream.totals(amounts) for amounts in (1, misses_l1, reads, writes)])
        for op, nbytes, amounts in zip(stream.ops, stream.nbytes, totals.T, strict=True):
            self.journeys.setdefault(op, Journey(*amounts * self.launch.costs[op]["bytes"] / nbytes))

    def _is_batched(self, op: ir.Access) -> bool:
        """A load cannot go ahead of an earlier iteration's store, which might be to the same place."""
        nest = self.launch.nests.get(self.launch.block_of[op.issue or op])
        accesses = [each for each in nest.ops if isinstance(each, ir.Access)] if nest else []
        is_unrolled = nest is None or nest.loop.counted or nest.is_regular(op)
        return is_unrolled and all(each.kind == "load" for each in accesses if each.space == op.space)

    def _share_between_sms(self, touches: list[Touch]) -> None:
        """So far, each SM has had a copy of its own from DRAM."""
        costs, journeys = self.launch.costs, {touch.op: self.journeys[touch.op] for touch in touches}
        for name in ("read_bursts", "written_bursts"):
            if wanted := sum(getattr(each, name) for each in journeys.values()):
                share = self._sharing.from_dram(touches, wanted) / wanted
                for each in journeys.values():
                    setattr(each, name, getattr(each, name) * share)
        written = sum(each.written_bursts for each in journeys.values())
        unread = written - sum(each.read_bursts for each in journeys.values())
        stores = [op for op in journeys if op.kind == "store"]
        if unread > 0 and sum(costs[op]["bytes"] for op in stores) < 0.9 * written * BURST:
            for op in stores:
                if costs[op]["bytes"] < 0.9 * costs[op]["sectors"] * SECTOR:
                    journeys[op].fills = journeys[op].written_bursts * unread / written

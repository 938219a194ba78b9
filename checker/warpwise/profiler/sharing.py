"""What blocks on different multiprocessors share in the L2 cache.

That does not show in a thin sample, so it is worked out for each array as a whole. Where it matters, a
*window* of consecutive blocks is run too.
"""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from warpwise.hardware import BURST, H100, H100_L2_BYTES
from warpwise.profiler.launch import Launch
from warpwise.profiler.occupancy import Occupancy
from warpwise.profiler.reuse import distinct
from warpwise.profiler.streams import SECTOR_BITS
from warpwise.sim.sampling.skipping import GLANCE
from warpwise.sim.sampling.tally import Touch
from warpwise.sim.state.memory import Memory
from warpwise.staging.threads import Agent

_FEW_BLOCKS = 8  # too few to show how much of an array a launch uses
_WINDOW_THREADS = 1 << 19  # about two waves


class Window(NamedTuple):
    """What its blocks do with one array."""

    unshared: float = 1  # the bursts that they touch together, over the sum of those that each touches
    advance: float = 0  # the bursts by which they move along it, for each block


class Sharing:
    def __init__(self, launch: Launch, occupancy: Occupancy) -> None:
        self.launch, self.occupancy = launch, occupancy

    def from_dram(self, touches: list[Touch], wanted: float) -> float:
        """The bursts that really move, of those `wanted` if each multiprocessor had a copy of its own."""
        geometry, room = self.launch.geometry, H100.l2_bytes / BURST
        memory = touches[0].memory
        if memory.space == "local":  # A block takes over that of the one whose place it takes.
            threads = min(self.occupancy.resident, geometry.blocks) * geometry.block_threads
            return wanted if memory.stride * threads > H100_L2_BYTES else 0
        size = _extent([touch.addresses for touch in touches]) // BURST + 1
        if len(self.launch.sampled) < min(_FEW_BLOCKS, geometry.blocks):
            size = len(memory.data) // BURST + 1
        # Each burst comes once. It comes again if the part of the array that is in use overflows the cache.
        once = min(wanted, size)
        if any(touch.op.agent is not Agent.THREAD for touch in touches):
            return once  # Blocks that copy tiles cost too much for a window, and are taken to keep in step.
        of_one_block = _extent([each.addresses[each.warps < geometry.block_warps] for each in touches[:64]])
        in_use = min(of_one_block / BURST + wanted / self.occupancy.waves, size)
        by_chance = once + (wanted - once) * max(1 - room / in_use, 0)
        if min(wanted, size) < room / 4 or size < room < wanted or 0.9 < wanted / size < 1.1:
            return by_chance  # a window could change little
        unshared, advance = self._windows.get(memory, Window())
        # A sweep along an array that is larger than the cache finds nothing left from the one before.
        in_sweeps = advance * geometry.blocks if size * BURST > H100_L2_BYTES else 0
        return min(max(by_chance, in_sweeps), max(wanted * unshared, once if wanted > size else 0))

    @cached_property
    def _windows(self) -> dict[Memory, Window]:
        each_own: dict[Memory, int] = defaultdict(int)
        found: dict[Memory, list[np.ndarray]] = defaultdict(list)  # the bursts of each batch
        blocks, block_warps = [], self.launch.geometry.block_warps
        for batch in self.launch.sampler.window(_WINDOW_THREADS, GLANCE):
            blocks.append(len(batch.blocks))
            keys = defaultdict(list)
            for touch in batch.tally.touches:
                keys[touch.memory].append(
                    distinct(touch.warps // block_warps << SECTOR_BITS | touch.addresses // BURST)
                )
            for memory, parts in keys.items():
                own = distinct(np.concatenate(parts))
                each_own[memory] += len(own)
                found[memory].append(distinct(own % (1 << SECTOR_BITS)))
            if sum(len(part) for parts in found.values() for part in parts) * BURST > 2 * H100_L2_BYTES:
                break
        return {
            memory: Window(
                len(distinct(np.concatenate(bursts))) / each_own[memory],
                (_extent(bursts) - _extent(bursts[:1])) / max(sum(blocks[1:]), 1),
            )
            for memory, bursts in found.items()
        }


def _extent(places: list[np.ndarray]) -> int:
    """From the lowest to the highest."""
    ends = [end for each in places if len(each) for end in (each.min(), each.max())]
    return int(max(ends, default=0) - min(ends, default=0))

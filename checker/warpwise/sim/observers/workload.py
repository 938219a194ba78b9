"""Counts what a launch's busiest thread does, and what is read of each array, without keeping a trace."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from warpwise.diagnostics.site import Site
from warpwise.sim import traffic
from warpwise.sim.allocation import Allocation
from warpwise.sim.core.scheduler import THREADS_PER_STEP
from warpwise.sim.geometry import block_of
from warpwise.sim.ir import Repeat
from warpwise.sim.state.events import Accessed, BatchEnded, BlockEntered, Counted
from warpwise.sim.state.machine import Machine

Deed = Literal["round", "write"] | Allocation  # a round of a loop, a global write, or a read of that array


@dataclass(frozen=True)
class Peak:
    """The thread that does most of one thing, and how much of it on each line."""

    thread: int = 0
    by_site: Counter[Site] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        return self.by_site.total()


class Workload:
    def __init__(self) -> None:
        self.peaks: dict[Deed, Peak] = defaultdict(Peak)
        self.reads: dict[Allocation, Counter[Site]] = defaultdict(Counter)  # of elements, by all threads
        self.sectors: dict[Allocation, Counter[Site]] = defaultdict(Counter)  # that those reads move
        self.writes: dict[Allocation, Counter[Site]] = defaultdict(Counter)
        self.loaded_bytes: Counter[int] = Counter()  # from global memory, by block
        self.tensor_multiply_adds = 0
        self.steps = 0.0  # the simulator's own work, as the scheduler counts it
        self._tallies: dict[Deed, dict[Site, np.ndarray]] = defaultdict(dict)  # by thread of the batch

    def watch(self, machine: Machine) -> None:
        machine.on(BlockEntered, lambda event: self._block_entered(machine, event))
        machine.on(Accessed, lambda event: self._accessed(machine, event))
        machine.on(Counted, self._counted)
        machine.on(BatchEnded, lambda _: self._batch_ended(machine))

    def loads_by_sm(self, sms: int) -> list[dict[int, int]]:
        """For each SM, the bytes of each of its blocks that loads any. The blocks are dealt out in turn."""
        dealt: list[dict[int, int]] = [{} for _ in range(sms)]
        for block, nbytes in sorted(self.loaded_bytes.items()):
            dealt[block % sms][block] = nbytes
        return dealt

    def _block_entered(self, machine: Machine, event: BlockEntered) -> None:
        self.steps += event.block.cost * (1 + len(machine.threads) / THREADS_PER_STEP)
        if isinstance(event.block.end, Repeat):
            self._count(machine, "round", event.block.end.loop.site, machine.threads)

    def _accessed(self, machine: Machine, event: Accessed) -> None:
        access, op = event.access, event.access.op
        if access.memory.space != "global" or not len(access.threads):
            return
        array, elements = access.allocation, op.count * len(access.threads)
        if op.kind == "load":
            self._count(machine, array, op.site, access.threads, op.count)
            self.reads[array][op.site] += elements
            warps = machine.batch.pick(machine.batch.warp, access.threads)
            self.sectors[array][op.site] += traffic.sectors(warps, access.addresses)
            blocks, loads = np.unique(block_of(machine.batch.ids_of(access.threads)), return_counts=True)
            self.loaded_bytes.update(dict(zip(blocks.tolist(), (loads * op.width).tolist(), strict=True)))
        else:
            self._count(machine, "write", op.site, access.threads, op.count)
            self.writes[array][op.site] += elements

    def _counted(self, event: Counted) -> None:
        if event.name == "tensor_multiply_adds":
            self.tensor_multiply_adds += event.amount

    def _count(self, machine: Machine, deed: Deed, site: Site, threads: np.ndarray, amount: int = 1) -> None:
        tallies = self._tallies[deed]
        if site not in tallies:
            tallies[site] = np.zeros(machine.batch.size, np.int32)
        tallies[site][slice(None) if threads is machine.batch.everyone else threads] += amount

    def _batch_ended(self, machine: Machine) -> None:
        for deed, tallies in self._tallies.items():
            busiest = int(np.sum(list(tallies.values()), axis=0).argmax())
            by_site = Counter(
                {site: int(tally[busiest]) for site, tally in tallies.items() if tally[busiest]}
            )
            if by_site.total() > self.peaks[deed].total:
                self.peaks[deed] = Peak(int(machine.batch.ids[busiest]), by_site)
        self._tallies.clear()

"""Adds up a run's `Counts`, line by line."""

from collections import Counter, defaultdict
from weakref import WeakKeyDictionary

import numpy as np

from warpwise.diagnostics.site import Site
from warpwise.hardware import BANK_BYTES, SECTOR
from warpwise.sim import traffic
from warpwise.sim.geometry import lane_of
from warpwise.sim.ir import Access, Block, Enter, Jump, Poison, is_advice
from warpwise.sim.state.events import Accessed, BatchEnded, BlockEntered, Counted, MemoryAccess
from warpwise.sim.state.machine import Machine
from warpwise.staging.threads import Agent

_COUNTED_AGENTS = (Agent.THREAD, Agent.CP_ASYNC)  # TMA and `wgmma` bypass the load and store units
_SMALL_GROUP, _KNOWN_FOR_EACH = 512, 12
_known_costs: WeakKeyDictionary[Access, dict[object, dict[str, int]]] = WeakKeyDictionary()


class Counters:
    def __init__(self) -> None:
        self.by_site: dict[Site, Counter[str]] = defaultdict(Counter)
        self._latest: dict[Access, tuple[MemoryAccess, dict[str, int]]] = {}  # with its cost
        self._repeats: dict[Access, int] = defaultdict(int)  # later ones with that cost, not yet added up
        self._warps: dict[Block, int] = defaultdict(int)  # how many have run each basic block
        self._threads: dict[Block, int] = defaultdict(int)
        self._last_group: tuple[np.ndarray | None, int] = None, 0

    def watch(self, machine: Machine) -> None:
        self.machine = machine
        machine.on(BlockEntered, self._block_entered)
        machine.on(Accessed, self._accessed)
        machine.on(Counted, lambda event: self.by_site[event.op.site].update({event.name: event.amount}))
        machine.on(BatchEnded, self._batch_ended)

    def _warps_in(self, threads: np.ndarray) -> int:
        if threads is not self._last_group[0]:
            batch = self.machine.batch
            self._last_group = threads, traffic.count_distinct(batch.pick(batch.warp, threads))
        return self._last_group[1]

    def _block_entered(self, event: BlockEntered) -> None:
        threads = self.machine.threads
        self._warps[event.block] += self._warps_in(threads)
        self._threads[event.block] += len(threads)

    def _accessed(self, event: Accessed) -> None:
        access, op = event.access, event.access.op
        if access.memory.space not in ("global", "shared") or op.agent not in _COUNTED_AGENTS:
            return
        if op not in self._latest or not costs_the_same(access, self._latest[op][0]):
            self._count_repeats(op)
            self._latest[op] = access, self._known_cost(access)
            self.by_site[op.site].update(self._latest[op][1])
        else:
            self._repeats[op] += 1

    def _count_repeats(self, op: Access) -> None:
        if repeats := self._repeats.pop(op, 0):
            self.by_site[op.site].update(
                {name: repeats * amount for name, amount in self._latest[op][1].items()}
            )

    def _known_cost(self, access: MemoryAccess) -> dict[str, int]:
        """A program's next small launch uses the same operations, and mostly makes the same accesses."""
        if len(access.threads) > _SMALL_GROUP:
            return self._cost(access)
        known = _known_costs.setdefault(access.op, {})
        key = access.memory.space, access.threads.tobytes(), access.addresses.tobytes()
        cost = known.get(key) or self._cost(access)
        if len(known) < _KNOWN_FOR_EACH:
            known[key] = cost
        return cost

    def _cost(self, access: MemoryAccess) -> dict[str, int]:
        op, space, threads = access.op, access.memory.space, access.threads
        if op.kind == "atomic":
            return {f"{space}_atomics": len(threads)}
        batch, name = self.machine.batch, f"{space}_{op.kind}"
        warps = batch.pick(batch.warp, threads)
        cost = {f"{name}_requests": self._warps_in(threads), f"accesses_{8 * op.width}_bit": len(threads)}
        if space == "global":
            cost[f"{name}_sectors"] = traffic.sectors(warps, access.addresses)
            cost[f"{name}_bytes"] = op.width * len(threads)
        else:
            lanes = lane_of(batch.ids_of(threads))
            passes = traffic.wavefronts(warps, lanes, access.addresses, op.width, traffic.loads_may_pair(op))
            cost[f"{name}_wavefronts"], cost[f"{name}_conflicts"] = passes
        return cost

    def _batch_ended(self, event: BatchEnded) -> None:
        for op in list(self._repeats):
            self._count_repeats(op)
        self._count_instructions()

    def _count_instructions(self) -> None:
        for block, warps in self._warps.items():
            for op in (*block.ops, block.end):
                if not (isinstance(op, Jump | Enter | Poison) or is_advice(op)):
                    self.by_site[op.site]["warp_instructions"] += warps
                    self.by_site[op.site]["active_lanes"] += self._threads[block]
        self._warps.clear()
        self._threads.clear()


def costs_the_same(access: MemoryAccess, last: MemoryAccess, piece: int = SECTOR) -> bool:
    """In a loop, an operation's next access is usually its last one with a harmless shift."""
    if last.threads is not access.threads or last.memory.space != access.memory.space:
        return False
    shift = access.addresses.item(0) - last.addresses.item(0)
    harmless = piece if access.memory.space == "global" else max(BANK_BYTES, access.op.width)
    if shift % harmless:
        return False
    return access.pattern == last.pattern or not np.count_nonzero(access.addresses - last.addresses != shift)

"""No two accesses to one cell are unordered, unless both are loads or both are atomics.

It is a happens-before detector, as ThreadSanitizer is: shadow memory has the epochs of the earlier accesses,
and each new access asks whether they happen before it. An *epoch* says when an access was made, and by whom.
Those from before the *horizon* lie behind a barrier that everyone has passed, and need no asking.
"""

import numpy as np

from warpwise.sim.explain.hazards import Hazard
from warpwise.sim.explain.races import Conflict, same_value
from warpwise.sim.ir import AccessKind, Collective, Fence
from warpwise.sim.ordering.epochs import agent_of, make_epoch, time_of
from warpwise.sim.ordering.shadow_memory import ShadowMemory
from warpwise.sim.state.events import Accessing, BatchStarted, MemoryAccess
from warpwise.sim.state.machine import Machine
from warpwise.sim.state.memory import Memory
from warpwise.staging.threads import Agent

_KINDS: tuple[AccessKind, ...] = ("load", "atomic", "store")


def watch(machine: Machine) -> None:
    check = RaceCheck(machine)
    machine.on(BatchStarted, check.start_batch)
    machine.on(Accessing, check.accessing)


class RaceCheck:
    def __init__(self, machine: Machine) -> None:
        program = machine.program
        self.machine = machine
        self.shadows: dict[Memory, dict[AccessKind, ShadowMemory]] = {}
        has_fences = any(isinstance(op, Fence) for op in program.ops)
        has_syncwarp = any(isinstance(op, Collective) and op.orders_memory for op in program.ops)
        self._barriers_only = not (has_fences or has_syncwarp or program.asynchronous)

    def start_batch(self, event: BatchStarted) -> None:
        """Global memory keeps its shadow, so races with earlier batches are found too."""
        kept, self.shadows = self.shadows, {}
        for memory in set(self.machine.memories.values()):
            self.shadows[memory] = kept.get(memory) or self._shadows_for(memory)
            if memory in kept and not self.machine.ordering.fences.scopes:
                # Only a fence could order a block of this batch after those.
                for shadow in kept[memory].values():
                    shadow.keep_only_last()

    def _shadows_for(self, memory: Memory) -> dict[AccessKind, ShadowMemory]:
        """One for each kind of access that has a rival in this kernel."""
        if memory.space == "local":
            return {}
        kinds = {op.kind for op in memory.accesses}
        if any(op.issue for op in memory.accesses):
            kinds |= {"load", "store"}  # what an instruction does there shows only when it runs
        contested = kinds if len(kinds) > 1 else kinds & {"store"}  # only a store is its own rival
        return {kind: ShadowMemory(memory.cells, self._barriers_only) for kind in _KINDS if kind in contested}

    def accessing(self, event: Accessing) -> None:
        access, ordering = event.access, self.machine.ordering
        shadows, op = self.shadows[access.memory], access.op
        if not shadows:
            return
        horizon = ordering.horizon(access.memory.space)
        for kind, shadow in shadows.items():
            if kind != op.kind and shadow.recent(access.cells, horizon):
                found = shadow.unordered(access.cells, access.per_cell(access.threads), ordering)
                if found:
                    self._report(access, *found)
        ids = access.per_cell(self.machine.batch.ids_of(access.threads))
        if op.kind == "store":
            assert event.bits is not None
            self._store(access, event.bits, make_epoch(access.time, ids, op.agent), horizon)
        elif op.kind in shadows:
            shadows[op.kind].add_later(access.cells, ids, access.time, op.agent, horizon)

    def _store(self, access: MemoryAccess, bits: np.ndarray, epochs: np.ndarray, horizon: int) -> None:
        """Two stores race only if their values differ. Otherwise they earn a note."""
        stores, cells = self.shadows[access.memory]["store"], access.cells
        same = self._against_earlier_stores(access, bits) if stores.recent(cells, horizon) else None
        if same is None or not np.count_nonzero(same):
            displaced = stores.replace(cells, epochs)
        else:
            # A store of the same value may be unordered with the earlier ones, so those have to stay.
            stores.add(cells[same], epochs[same], horizon)
            displaced = np.flatnonzero(~same)[stores.replace(cells[~same], epochs[~same])]
        if len(displaced):
            # Several threads of this very store have one cell. The last one's value stays.
            order = np.argsort(cells, kind="stable")
            last_at_cell = order[np.searchsorted(cells[order], cells, side="right") - 1]
            lost = np.flatnonzero(bits != bits[last_at_cell])
            if len(lost):
                self._report(access, int(lost[0]), int(stores.last[cells[lost[0]]]))
            else:
                self.machine.report.note(same_value(access, int(displaced[0])))

    def _against_earlier_stores(self, access: MemoryAccess, bits: np.ndarray) -> np.ndarray:
        """Returns which cells hold the value already."""
        stores, ordering = self.shadows[access.memory]["store"], self.machine.ordering
        cells, threads = access.cells, access.per_cell(access.threads)
        same = access.memory.bits[cells] == bits
        if ordering.asynchronous:  # an unordered copy is a fault whatever it brings
            same &= (agent_of(stores.last[cells]) == Agent.THREAD) & (access.op.agent == Agent.THREAD)
        if not np.count_nonzero(same):  # the usual case, which needs no sorting out
            if found := stores.unordered(cells, threads, ordering):
                self._report(access, *found)
            return same
        changing, repeating = np.flatnonzero(~same), np.flatnonzero(same)
        if found := stores.unordered(cells[changing], threads[changing], ordering):
            position, epoch = found
            self._report(access, int(changing[position]), epoch)
        ordered = ordering.before(stores.last[cells[repeating]], threads[repeating])
        if not ordered.all():
            self.machine.report.note(same_value(access, int(repeating[ordered.argmin()])))
        return same

    def _report(self, access: MemoryAccess, position: int, epoch: int) -> None:
        loads = self.shadows[access.memory].get("load")
        was_read = loads is not None and time_of(loads.last[access.cells[position]]) > time_of(epoch)
        conflict = Conflict if agent_of(epoch) == access.op.agent == Agent.THREAD else Hazard
        self.machine.report.add(conflict(self.machine, access, position, epoch, was_read).finding())

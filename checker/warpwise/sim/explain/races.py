"""Words a conflict between two threads' accesses to one cell that nothing orders."""

import numpy as np

from warpwise.diagnostics.findings import Finding, Remark
from warpwise.diagnostics.site import Site
from warpwise.hardware import WARP
from warpwise.sim.geometry import Geometry, block_of, lane_of, position_in, thread_of, warp_of
from warpwise.sim.ordering.epochs import id_of, time_of
from warpwise.sim.state.events import MemoryAccess
from warpwise.sim.state.machine import Machine

_ACTIONS = {"load": "reads it", "store": "writes it", "atomic": "updates it atomically"}
ONLY_SYNCWARP = "No barrier lies between the two but a `syncwarp`, which orders only the lanes that it names"
_AXES = [f"{name}.{axis}" for name in ("threadIdx", "blockIdx") for axis in "xyz"]


class Conflict:
    """The access reaches, at this position of its cells, what the one with that epoch reached before."""

    def __init__(
        self, machine: Machine, access: MemoryAccess, position: int, epoch: int, was_read: bool = True
    ) -> None:
        self.machine = machine
        self.access = access
        self.position = position
        self.epoch = epoch
        self.was_read = was_read  # whether anyone has read the cell since the earlier access
        self.time: int = time_of(epoch)
        self.cell = access.element_at(position)
        self.earlier = machine.clock.access_at(self.time)
        self.earlier_id: int = id_of(epoch)
        self.later = access.op
        self.later_thread = access.thread_at(position)
        self.later_id = int(machine.batch.ids[self.later_thread])

    @property
    def both_store(self) -> bool:
        return self.earlier.kind == self.later.kind == "store"

    @property
    def at_once(self) -> bool:
        """Whether the two are one operation, in one round of any loop."""
        return self.time == self.access.time

    def finding(self) -> Finding:
        geometry = self.machine.geometry
        sides = [(self.earlier, self.earlier_id), (self.later, self.later_id)]
        sides.sort(key=lambda side: (side[0].kind == "load", side[1]))  # a writer first
        (write, writer_id), (rival, rival_id) = sides
        apart = block_of(writer_id) != block_of(rival_id)
        writer, other = (geometry.thread_name(each, with_block=apart) for each in (writer_id, rival_id))
        if "atomic" in (write.kind, rival.kind) and rival.kind != "load":
            outcome = "the store may come after the atomic update, and wipe it out"
        elif rival.kind != "load":
            outcome = "either write may be the one that stays"
        elif self.later.kind == "load":
            outcome = f"{other} may read before {writer} has written"
        else:
            outcome = f"{other} may see the cell before or after {writer} writes it"
        summary = f"race on {self.cell}"
        if geometry.blocks > 1 and not apart:
            summary += f" in {geometry.block_name(block_of(writer_id))}"
        why, *more = self._why(outcome)
        first = Remark(write.site, f"{writer} {_ACTIONS[write.kind]}")
        remarks = first, Remark(rival.site, f"{other} {_ACTIONS[rival.kind]}"), *more
        return Finding("race", summary, why, remarks, self.cell, (writer_id, rival_id))

    def _why(self, outcome: str) -> tuple[str, *tuple[Remark, ...]]:
        """The cause, and any further line that has a part in it. A barrier is blamed last of all."""
        if self.machine.ordering.fences.awaits_fence(self.epoch, self.later_thread):
            missing = "no `cuda.threadfence()` follows it"
            return (f"An atomic passed a signal between them, but {missing}, so {outcome}.",)
        if self._is_lost_update():
            return (self._lost_update(),)
        if block_of(self.earlier_id) != block_of(self.later_id):
            return (self._different_blocks(outcome),)
        if why := self._within_one_statement(outcome):
            return (why,)
        if syncwarp := self.syncwarp_between():
            return f"{ONLY_SYNCWARP}, so {outcome}.", syncwarp
        return (self._no_barrier(outcome),)

    def _is_lost_update(self) -> bool:
        """Whether both threads read the cell and then write it, as `+=` does."""
        latest = self.machine.history.accesses | {self.later: self.access}
        if (self.earlier.kind, self.later.kind) == ("load", "store"):
            cell = self.access.cells[self.position]
            for each in latest[self.earlier], self.access:
                ids = self.machine.batch.ids[each.per_cell(each.threads)[each.cells == cell]]
                if self.earlier_id not in ids or self.later_id not in ids:
                    return False
            return True
        if (self.earlier.kind, self.later.kind) == ("store", "load"):
            # This thread has not got to its store yet. But the others stored where they had loaded.
            load, store = self.machine.history.accesses.get(self.later), latest[self.earlier]
            if load is None or load.time > store.time:
                return False
            return np.array_equal(load.threads, store.threads) and np.array_equal(load.cells, store.cells)
        return False

    def _lost_update(self) -> str:
        why = "Each reads the cell and then writes it, so both may start from the same old value, "
        why += "and one update is lost. "
        if block_of(self.earlier_id) != block_of(self.later_id):
            why += "They are in different blocks, which no barrier orders. "
        why += "Threads that share a cell need an atomic, such as `cuda.atomic.add`, "
        why += "which reads and writes in one step. "
        return why + f"If each should have a cell of its own, {self.index_at_fault()}."

    def _different_blocks(self, outcome: str) -> str:
        ordering, missing = self.machine.ordering, "which no barrier orders"
        one_store = self.both_store and self.earlier is self.later
        if ordering.asynchronous and ordering.clocks.same_cluster(self.earlier_id, self.later_id):
            missing = "and no `cluster_sync()` lies between the two"
            if one_store:
                missing = "and make the same store"
        why = f"They are in different blocks, {missing}, so {outcome}."
        return f"{why} {self._own_cell_or_shared()}" if one_store else why

    def _within_one_statement(self, outcome: str) -> str | None:
        """A barrier stands between statements, so it is no cure for a race within one."""
        earlier, later = self.earlier, self.later
        if _calls(earlier.site) != _calls(later.site):
            return None
        if self.at_once:
            why = f"Both make the same store at once, so no barrier could go between them, and {outcome}. "
            return why + self._own_cell_or_shared()
        if self.both_store and not self.was_read:
            why = "This line stores to the cell twice, and nothing reads it in between. A barrier would only "
            return why + "decide which value is lost, so look at the index."
        between = map(self.machine.clock.access_at, range(self.time + 1, self.access.time))
        has_stored = any(op and op.kind != "load" and op.site == later.site for op in between)
        if earlier.kind == "load" and not has_stored:
            why = f"One statement makes both, so {outcome}, whatever barriers stand around it. "
            why += "If both should use this cell, read it into a variable, and write after a barrier. "
            return why + "If not, an index is at fault, or a thread gets here that should not."
        return None

    def _no_barrier(self, outcome: str) -> str:
        earlier, later = self.earlier, self.later
        if earlier.loops & later.loops and earlier.place > later.place:
            if earlier.site == later.site:
                return f"No barrier lies between one round of the loop and the next, so {outcome}."
            why = f"No barrier lies between line {earlier.site.line} in one round of the loop "
            return why + f"and line {later.site.line} in the next, so {outcome}."
        if self.both_store and not self.was_read:
            why = f"Nothing reads the cell between the two stores, and {outcome}. "
            why += "If each should have a cell of its own, an index is at fault. "
            return why + "If one should replace the other, a barrier is missing."
        why = f"No barrier lies between the two, so {outcome}."
        if warp_of(self.earlier_id) == warp_of(self.later_id) and self.machine.geometry.block_threads > WARP:
            why += " Even neighbouring threads, in one warp, need not run in step."
        return why

    def syncwarp_between(self) -> Remark | None:
        """A `syncwarp` that the later thread has passed since the earlier access, without the other."""
        syncwarp, times = self.machine.history.syncwarp, self.machine.ordering.warp_clock(self.later_thread)
        same_warp = warp_of(self.earlier_id) == warp_of(self.later_id)
        has_met = same_warp and times[lane_of(self.earlier_id)] > self.time
        if syncwarp and times.max() > self.time and not has_met:
            return Remark(syncwarp.site, "this does not order the two")
        return None

    def _own_cell_or_shared(self) -> str:
        if self.later.issue:
            return f"Each needs cells of its own, so {self.index_at_fault()}."
        why = f"Unless they are meant to share the cell, {self.index_at_fault()}. "
        return why + "If they are, let just one of them store, or combine their values with an atomic."

    def index_at_fault(self) -> str:
        """Names what tells the two threads apart, if it makes no difference to any thread's address."""
        geometry, access = self.machine.geometry, self.access
        coordinates = _coordinates(geometry, self.machine.batch.ids[access.threads])
        one, other = _coordinates(geometry, np.array([self.earlier_id, self.later_id]))
        for axis in np.flatnonzero(one != other):
            the_rest = np.delete(coordinates, axis, axis=1)
            groups = len(np.unique(the_rest, axis=0))
            addresses = len(np.unique(np.column_stack([the_rest, access.offsets]), axis=0))
            if not addresses == groups < len(the_rest):
                continue
            if len(np.unique(coordinates[:, axis])) == (*geometry.block, *geometry.grid)[axis]:
                return f"the index is at fault: it does not depend on `{_AXES[axis]}`"
            return f"the index is at fault: it is the same for each `{_AXES[axis]}` that gets here"
        return "the index is at fault"


def _coordinates(geometry: Geometry, ids: np.ndarray) -> np.ndarray:
    """A row for each thread, with a column for each of `_AXES`."""
    in_block = position_in(geometry.block, thread_of(ids))
    in_grid = position_in(geometry.grid, block_of(ids))
    return np.column_stack([*in_block, *in_grid])


def _calls(site: Site | None) -> list[Site]:
    """The line, and those of the calls that lead to it."""
    return [site, *_calls(site.caller)] if site else []


def same_value(access: MemoryAccess, position: int) -> Finding:
    cell = access.element_at(position)
    summary = f"several threads store the same value in {cell}"
    why = "The cell gets that value whichever comes last, but one thread would do."
    return Finding("same-value", summary, why, (Remark(access.op.site),), cell)

"""Words a conflict with an asynchronous operation that may not be over."""

import numpy as np

from warpwise.diagnostics.findings import Finding, Kind, Remark
from warpwise.sim.explain.groups import is_in_a_waited_group, still_in_flight
from warpwise.sim.explain.races import ONLY_SYNCWARP, Conflict
from warpwise.sim.explain.threads import VERBS, instruction_name
from warpwise.sim.geometry import block_of, thread_of
from warpwise.sim.ordering.epochs import make_epoch
from warpwise.sim.state.events import MemoryAccess
from warpwise.sim.state.machine import Machine
from warpwise.staging.actions import ENGINE_OF, Action
from warpwise.staging.threads import Agent

_DONE = {"load": "read", "store": "written", "atomic": "updated"}
_DOING = {"load": "reading", "store": "writing", "atomic": "updating"}


class Hazard(Conflict):
    """At least one of the two accesses is made by a copy or a product, and not by a thread."""

    def finding(self) -> Finding:
        machine, earlier = self.machine, self.earlier
        if not machine.ordering.clocks.same_cluster(self.earlier_id, self.later_id):
            why = "They are in different blocks, which no barrier orders."
            return self._race(f"{why} Do both mean the same place?" if self.both_store else why)
        if self.at_once:
            why = "Both start the same copy at once, so no barrier could go between them. "
            why += f"If each should have cells of its own, {self.index_at_fault()}. "
            return self._race(why + "If not, let just one start it.")
        if earlier.agent == Agent.THREAD:
            return self._started_too_soon()
        two_copies = self.both_store and earlier.agent == self.later.agent != Agent.WGMMA
        if two_copies and not self.was_read and self.access.memory.space == "shared":
            return self._copies_overlap()
        if earlier.agent == Agent.TMA_LOAD:
            return self._undelivered()
        starter_block = block_of(self.earlier_id) - machine.batch.first_block
        starter = starter_block * machine.geometry.block_threads + thread_of(self.earlier_id)
        if finding := self._handed_back_too_soon(starter):
            return finding
        if self.time < machine.ordering.clocks.finished_until(earlier.agent, starter):
            return self._only_starter_knows()
        why, waits = still_in_flight(machine, starter, self.time)
        if two_copies and not self.was_read:
            why = f"Unless the second copy is meant to replace the first, a destination is wrong. {why}"
        return self._in_flight(why, *waits)

    def _finding(self, kind: Kind, summary: str, why: str, *more: Remark) -> Finding:
        ids = self.earlier_id, self.later_id
        remarks = []
        for op, thread_id in zip((self.earlier, self.later), ids, strict=True):
            who = self.machine.geometry.thread_name(thread_id)
            if op.agent != Agent.THREAD:
                who = f"the {instruction_name(op)} of {who}"
            remarks.append(Remark(op.site, f"{who} {VERBS[op.kind]} it"))
        if remarks[0] == remarks[1]:
            remarks[1] = Remark(self.later.site, "and a later one does too")
        return Finding(kind, summary, why, (*remarks, *more), self.cell, ids)

    def _race(self, why: str, *more: Remark) -> Finding:
        return self._finding("race", f"race on {self.cell}", why, *more)

    def _in_flight(self, why: str, *more: Remark) -> Finding:
        earlier = self.earlier
        summary = f"{self.cell} is {_DONE[self.later.kind]} "
        summary += f"while {instruction_name(earlier)} may still be {_DOING[earlier.kind]} it"
        return self._finding("async-hazard", summary, why, *more)

    def _started_too_soon(self) -> Finding:
        agent, syncwarp = self.later.agent, self.syncwarp_between()
        why = "No barrier lies between the two, so either may come first."
        if syncwarp:
            why = f"{ONLY_SYNCWARP}, so either may come first."
        if agent in (Agent.WGMMA, Agent.TMA_STORE_READ) and self.later.kind == "load":
            why += " Let every thread finish its stores, call `fence_proxy_async()`, "
            why += "and then meet at a barrier."
        elif agent == Agent.CP_ASYNC and self.earlier.kind == "load":
            why = "The copy may land before the cell has been read. Refill a tile only after a barrier that "
            why += "follows its last use: either that barrier is missing, or this is the wrong place to fill."
        elif agent == Agent.TMA_LOAD:
            why += " Read a tile only after waiting on its mbarrier, "
            why += "and refill it only when all its readers are done."
        return self._race(why, *filter(None, [syncwarp]))

    def _copies_overlap(self) -> Finding:
        """Nobody has read what the first brings, so it would be lost even if it were waited for."""
        why = "The second starts before anything has read what the first brings. Either a destination is "
        why += "wrong, or the second comes too soon: a stage is refilled only after it has been used."
        if self.later.agent == Agent.TMA_LOAD:
            first, second = (self.machine.deliveries[time] for time in (self.time, self.access.time))
            (barrier, phase), (other, _) = first, second
            if first == second:
                why = f"Both count towards phase {phase} of {barrier.name}, so no wait could go between "
                why += "them. The copies of one phase need cells of their own, so a destination is wrong."
            elif barrier is not other:
                why = f"One signals {barrier.name} and the other {other.name}, yet they overlap. {why}"
        same_block = block_of(self.earlier_id) == block_of(self.later_id)
        if self.earlier is self.later and same_block and self.earlier_id != self.later_id:
            why = "Each thread that makes the call starts a copy of its own. "
            why += "Let just one make it, or give each another destination."
        return self._finding("async-hazard", f"two copies write {self.cell}", why)

    def _handed_back_too_soon(self, starter: int) -> Finding | None:
        """The later thread has waited for the starter's arrival, which came with the operation in flight."""
        machine, agent = self.machine, self.earlier.agent
        passage = machine.latest_passage(self.later_thread)
        if not passage or starter == self.later_thread or starter not in passage.barrier.arrivers_before:
            return None
        barrier = passage.barrier
        if not (barrier.arrival and is_in_a_waited_group(machine, starter, self.time)):
            return None
        name, wait = instruction_name(self.earlier), ENGINE_OF[agent].wait
        last_wait, pending = machine.ordering.clocks.last_wait[agent]
        why = f"The arrival at {barrier.name} on line {barrier.arrival.site.line} comes too soon. "
        why += f"Other threads learn that a {name} is over only from a barrier, or an arrival, "
        why += f"that comes after `{wait}`."
        if pending:
            why += f" `{wait}({pending})` covers only earlier groups, so release an earlier stage there, "
            why += f"unless the {name} is using the wrong one."
        return self._in_flight(why, Remark(last_wait.site, "the wait is here"))

    def _only_starter_knows(self) -> Finding:
        """The thread that started the operation has waited for it, but this one has not heard so."""
        clocks, agent = self.machine.ordering.clocks, self.earlier.agent
        last_wait, _ = clocks.last_wait[agent]
        syncwarp = self.syncwarp_between() if agent == Agent.CP_ASYNC else None
        start = make_epoch(self.time, self.earlier_id)
        heard_of_start = clocks.covers(np.array([start]), np.array([self.later_thread]))[0]
        if not heard_of_start and agent != Agent.WGMMA:
            why = "A wait covers only a thread's own copies. "
            why += "Put a barrier after the wait, for the whole block, before others touch the cell."
            waits = Remark(last_wait.site, "only the thread that started it waits here")
            return self._race(why, syncwarp or waits)
        has_mbarriers = any(each.action is Action.BARRIER_INIT for each in self.machine.program.instructions)
        signal = "a barrier, or an arrival," if has_mbarriers else "a barrier"
        why = f"That {instruction_name(self.earlier)} is waited for, but other threads learn that it is over "
        why += f"only from {signal} that comes after `{ENGINE_OF[agent].wait}`."
        return self._in_flight(why, syncwarp or Remark(last_wait.site, "it is waited for here"))

    def _undelivered(self) -> Finding:
        machine, thread = self.machine, self.later_thread
        barrier, phase = machine.deliveries[self.time]
        why = f"The copy is over only when phase {phase} of {barrier.name} has ended. "
        passage = machine.latest_passage(thread, for_copies=True)
        if passage is None:
            why += "Each thread that uses the tile must first call `mbarrier_wait` on it, "
            return self._in_flight(why + f"with parity {phase % 2}.")
        if passage.barrier is not barrier:
            why += f"But the thread's last wait was on {passage.barrier.name}. Either it waits on the wrong "
            why += "barrier, or on too few, "
            why += f"or the two lines disagree about where in `{self.cell.array}` a tile lies."
        elif passage.phase < 0 or any(passage is each for each in machine.stale_waits):
            seen = f"phase {passage.phase}" if passage.phase >= 0 else "the new barrier"
            why += f"The wait with parity {passage.phase % 2} passed at once, on {seen}. This copy needs a "
            why += f"wait with parity {phase % 2}: the parity flips each time that a barrier is reused."
        else:
            why += f"But the thread has waited only for phase {passage.phase}. Either a wait with "
            why += f"parity {phase % 2} is missing, or the copy starts before the tile is free."
        return self._in_flight(why, Remark(passage.op.site, f"the last wait, on {passage.barrier.name}"))

    def no_proxy_fence(self, in_shared: bool) -> Finding:
        summary = f"{instruction_name(self.later)} may miss the store to {self.cell}: "
        summary += "a proxy fence is missing"
        why = "TMA and the tensor cores reach memory by a path of their own, the async proxy, "
        why += "which a barrier does not order. "
        if not in_shared:
            why += "For global memory, do the stores in an earlier launch."
            return self._finding("async-hazard", summary, why)
        why += "Each thread calls `fence_proxy_async()` after its stores, before the barrier."
        fences = [op for op in self.machine.history.instructions if op.name == "fence_proxy_async"]
        remarks = (Remark(op.site, "this fence does not cover that store") for op in fences[-1:])
        return self._finding("async-hazard", summary, why, *remarks)


def no_register_fence(machine: Machine, access: MemoryAccess, at: int, accessed: int, fenced: int) -> Finding:
    """The thread last `accessed` the register at one time, and last `fenced` at another. 0 means never."""
    cell = access.element_at(at)
    remarks = [Remark(access.op.site, "`wgmma` uses it")]
    summary = f"`wgmma` uses {cell} with no `wgmma_fence()` before it"
    if accessed and fenced:
        summary = f"`wgmma` uses {cell}, which the thread has touched since its last `wgmma_fence()`"
    why = "`wgmma_fence()` hands registers over to the tensor core. Call it before the `wgmma`"
    if accessed:
        remarks.append(Remark(machine.clock.access_at(accessed).site, "the thread touches it"))
        why += ", after the last line that touches its accumulator or its fragment of A"
    thread_id = int(machine.batch.ids[access.thread_at(at)])
    return Finding("async-hazard", summary, f"{why}.", tuple(remarks), cell, (thread_id,))

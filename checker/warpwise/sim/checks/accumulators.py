"""The registers that `wgmma` uses are the tensor core's from its fence until its wait."""

import numpy as np

from warpwise.sim.explain.hazards import Hazard, no_register_fence
from warpwise.sim.ordering.epochs import make_epoch
from warpwise.sim.state.events import Accessing, BatchStarted, MemoryAccess, RegistersFenced
from warpwise.sim.state.machine import Machine
from warpwise.staging.actions import TENSOR_CORES
from warpwise.staging.threads import Agent


def watch(machine: Machine) -> None:
    if any(each.starts_engine and each.engine is TENSOR_CORES for each in machine.program.instructions):
        check = AccumulatorCheck(machine)
        machine.on(BatchStarted, check.start_batch)
        machine.on(RegistersFenced, check.fence)
        machine.on(Accessing, check.accessing)


class AccumulatorCheck:
    """Those registers are local arrays, which no other thread can reach. So times do in place of epochs."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine

    def start_batch(self, event: BatchStarted) -> None:
        cells = next(memory.cells for memory in self.machine.memories.values() if memory.space == "local")
        self.fence_times = np.zeros(self.machine.batch.size, np.int32)
        self.thread_times = np.zeros(cells, np.int32)  # when each was last accessed by its thread
        self.wgmma_times = {kind: np.zeros(cells, np.int32) for kind in ("store", "load")}
        self.widths: set[int] = set()

    def fence(self, event: RegistersFenced) -> None:
        self.fence_times[self.machine.threads] = self.machine.clock.now

    def accessing(self, event: Accessing) -> None:
        access, op = event.access, event.access.op
        if access.memory.space != "local":
            return
        if op.agent == Agent.THREAD:
            for kind in ("store", "load") if op.kind == "store" else ("store",):
                if conflict := self._in_flight(access, kind):
                    self.machine.report.add(conflict.finding())
            self.thread_times[access.cells] = access.time
            return
        accessed, fenced = self.thread_times[access.cells], access.per_cell(self.fence_times[access.threads])
        unfenced = accessed >= fenced
        if unfenced.any():
            at = int(unfenced.argmax())
            self.machine.report.add(no_register_fence(self.machine, access, at, accessed[at], fenced[at]))
        # Products may follow each other on one accumulator without a wait, but only if they have one shape.
        self.widths.add(op.width)
        conflict = self._in_flight(access, "store") if len(self.widths) > 1 else None
        if conflict and conflict.earlier.width != op.width:
            self.machine.report.add(conflict.finding())
        self.wgmma_times[op.kind][access.cells] = access.time

    def _in_flight(self, access: MemoryAccess, kind: str) -> Hazard | None:
        """The first of these registers that an unfinished `wgmma` accesses in this way."""
        machine, times = self.machine, self.wgmma_times[kind][access.cells]
        if not np.count_nonzero(times):
            return None
        finished = machine.ordering.clocks.finished_until(Agent.WGMMA, access.per_cell(access.threads))
        in_flight = times >= np.maximum(finished, 1)  # the time 0 means never
        if not np.count_nonzero(in_flight):
            return None
        position = int(in_flight.argmax())
        thread_id = int(machine.batch.ids[access.thread_at(position)])
        return Hazard(machine, access, position, make_epoch(int(times[position]), thread_id, Agent.WGMMA))

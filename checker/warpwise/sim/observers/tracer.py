"""Writes the events of a run into a `Trace`, for as long as that has room."""

import numpy as np

from warpwise.sim.state.events import (
    Accessed,
    BarrierPassed,
    BatchStarted,
    BlockEntered,
    Issued,
    OutOfBounds,
    WarpMet,
)
from warpwise.sim.state.machine import Machine
from warpwise.sim.trace import AccessEvent, IssueEvent, Step, Trace, WarpEvent
from warpwise.staging.threads import Agent

_ROOM_PER_STEP = 16
_GROUPED_AGENTS = (Agent.CP_ASYNC, Agent.WGMMA, Agent.TMA_STORE_READ)


class Tracer:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace

    def watch(self, machine: Machine) -> None:
        self.machine = machine
        machine.on(BatchStarted, self._batch_started)
        machine.on(BarrierPassed, self._barrier_passed)
        machine.on(BlockEntered, self._block_entered)
        machine.on(Accessed, self._accessed)
        machine.on(WarpMet, self._warp_met)
        machine.on(Issued, self._issued)
        machine.on(OutOfBounds, self._out_of_bounds)

    def _batch_started(self, event: BatchStarted) -> None:
        self._phases = np.zeros(self.machine.batch.size, np.int32)  # how many barriers each thread has passed

    def _barrier_passed(self, event: BarrierPassed) -> None:
        if self.trace.complete:
            self._phases = self._phases.copy()  # earlier events keep the old one
            threads = self.machine.threads
            self._phases[slice(None) if threads is self.machine.batch.everyone else threads] += 1

    def _block_entered(self, event: BlockEntered) -> None:
        if self.trace.complete:
            batch, threads = self.machine.batch, self.machine.threads
            self.trace.steps.append(Step(event.block, batch.ids_of(threads)))
            # The ids of the whole batch are shared, and take no room.
            self.trace.room -= _ROOM_PER_STEP + (0 if threads is batch.everyone else len(threads))

    def _accessed(self, event: Accessed) -> None:
        access, values, poison = event
        op, memory, batch = access.op, access.memory, self.machine.batch
        if not self.trace.complete or memory.space == "constant":
            return
        if op.kind == "atomic":  # a picture shows what the cells hold afterwards
            values = [memory.typed(op.array.dtype)[access.addresses // op.width]]
        blocks = None
        if op.issue and memory.space == "shared":
            blocks = batch.first_block + access.addresses // memory.stride
        ids, phases = batch.ids_of(access.threads), batch.pick(self._phases, access.threads)
        step, allocation, offsets = self.machine.step, access.allocation, access.offsets
        self._keep(AccessEvent(op, step, allocation, ids, offsets, tuple(values), phases, poison, blocks))

    def _out_of_bounds(self, event: OutOfBounds) -> None:
        self.trace.stray = self.trace.stray or (event.op, event.axis)

    def _warp_met(self, event: WarpMet) -> None:
        if self.trace.complete:
            ids = self.machine.batch.ids_of(self.machine.threads)
            self._keep(WarpEvent(event.op, event.arrived_step, ids, event.sources, event.values))

    def _keep(self, event: AccessEvent | WarpEvent) -> None:
        self.trace.events.append(event)
        self.trace.room -= len(event.threads)

    def _issued(self, event: Issued) -> None:
        machine, (op, threads, began, barrier) = self.machine, event
        if not self.trace.complete:
            return
        agents = _GROUPED_AGENTS if machine.ordering.asynchronous else ()
        busy = frozenset(each for each in agents if machine.ordering.clocks.in_flight(each, threads).any())
        ids = machine.batch.ids_of(threads)
        self.trace.issued.append(IssueEvent(op, began, machine.step, ids, busy, barrier))
        self.trace.room -= len(threads)

"""Runs a launch again, with one more observer, which takes notes for the stepper."""

import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from warpwise.analysis.recording import Act, Binding, Moment, Recording
from warpwise.diagnostics.site import Site
from warpwise.sim import ir
from warpwise.sim.geometry import Geometry, block_of
from warpwise.sim.observers.tracer import Tracer
from warpwise.sim.run import Run, execute
from warpwise.sim.state import events
from warpwise.sim.state.machine import Machine
from warpwise.sim.trace import AccessEvent, Trace, WarpEvent

MOST_THREADS = 4096
MOST_STEPS = 5000
MOST_ACTS = 100_000
ROOM = 3_000_000  # entries: one for each thread of each operation, and for each element that is moved

_BOOKKEEPING = (ir.Assign, ir.Poison, ir.Enter, ir.Jump, ir.Repeat)  # these make no step of their own
_UNLIMITED = 1 << 62
_NO_THREADS = np.zeros(0, np.int32)


def recorded_with(block: int, geometry: Geometry) -> range:
    """The blocks that are recorded together with this one."""
    together = MOST_THREADS // geometry.block_threads
    first = block // together * together
    return range(first, min(first + together, geometry.blocks))


def record(run: Run, arguments: Sequence[Any], unwritten: Sequence[np.ndarray], blocks: range) -> Recording:
    """The arguments must be as they were before the run, and are changed."""
    recording = Recording(run.geometry, blocks)
    recorder = _Recorder(recording, run.kernel.site(), unwritten)
    launch = run.kernel, run.geometry, arguments, run.shared_bytes, unwritten
    with contextlib.suppress(_Enough):
        again = execute(
            *launch,
            trace_room=0,
            observers=[recorder.watch],
            keep_variables=True,
            allow_negative_indices=run.allow_negative_indices,
            split=run.split,
        )
        recorder.note_finding(again.findings, step=len(recording.moments))
    recording.moments.append(Moment(None, _NO_THREADS, recorder.left_waiting))
    return recording


class _Enough(Exception):
    """Ends the run once the recording is complete, or full."""


class _Recorder:
    def __init__(self, recording: Recording, start: Site, unwritten: Sequence[np.ndarray]) -> None:
        self.recording = recording
        self.start = start
        self.unwritten = unwritten
        self.room = ROOM
        self.left_waiting: dict[Site, np.ndarray] = {}
        self._trace = Trace(room=0)  # collects the accesses and warp instructions of one operation at a time
        self._is_recording = False

    def watch(self, machine: Machine) -> None:
        self.machine = machine
        Tracer(self._trace).watch(machine)
        machine.on(events.BatchStarted, self._batch_started)
        machine.on(events.OpStarted, self._op_started)
        machine.on(events.OpEnded, self._op_ended)
        machine.on(events.Woken, self._woken)
        machine.on(events.BatchEnded, self._batch_ended)

    def note_finding(self, findings: Sequence[Any], step: int) -> None:
        found = self.recording.found
        if findings and (found is None or found[0] is not findings[0]):
            self.recording.found = findings[0], step

    def _batch_started(self, event: events.BatchStarted) -> None:
        recording, batch = self.recording, self.machine.batch
        if batch.first_block >= recording.blocks.stop:
            raise _Enough
        self._numbers = recording.numbers(batch.ids).astype(np.int32)
        self._recorded = (self._numbers >= 0) & (self._numbers < recording.size)
        self._is_recording = bool(self._recorded.any())
        if not self._is_recording:
            return
        self._group: np.ndarray | None = None
        self._wait_sites: dict[Site, int] = {}
        self._last_wait = np.zeros(batch.size, np.int32)  # each thread's, as a number in `_wait_sites`
        self._trace.room = _UNLIMITED
        if not recording.allocations:
            recording.allocations = self.machine.program.allocations
            for each in recording.allocations:
                if each.host is not None and not any(each.host is array for array in self.unwritten):
                    recording.initial[each] = each.host.flatten()
        self._open_moment(self.start, self._numbers[self._recorded])

    def _batch_ended(self, event: events.BatchEnded) -> None:
        if self._is_recording and not (self.machine.ready or self.recording.cut):
            self.left_waiting = self._waiting(_NO_THREADS)

    def _op_started(self, event: events.OpStarted) -> None:
        if not self._is_recording:
            return
        op, recording, running = event.op, self.recording, self.machine.threads
        if running is not self._group:
            self._group = running
            self._chosen = self._recorded[running]
            self._threads = self._numbers[running[self._chosen]]
            self.room -= len(self._threads)
        threads = self._threads
        if not len(threads):
            return
        if len(recording.moments) >= MOST_STEPS or len(recording.acts) >= MOST_ACTS or self.room < 0:
            recording.cut = True
            raise _Enough
        falls_off_the_end = isinstance(op, ir.Exit) and op.site == self.start
        if not (isinstance(op, _BOOKKEEPING) or falls_off_the_end):
            self._open_moment(op.site, threads)
        moment = recording.moments[-1]
        if isinstance(op, ir.Exit):
            recording.ends[threads] = len(recording.moments)
        elif isinstance(op, ir.Branch):
            moment.taken = threads[self.machine.registers.per_thread(op.operands[0])[self._chosen]]
        elif isinstance(op, ir.Bind):
            self._bind(op)
        elif isinstance(op, ir.Wait) and op not in moment.waits:
            moment.waits.append(op)
        if isinstance(op, ir.Wait | ir.Repeat):
            self._last_wait[running] = self._wait_sites.setdefault(op.site, len(self._wait_sites))

    def _op_ended(self, event: events.OpEnded) -> None:
        if self._is_recording:
            self._add_act(event.op, self._threads, self._take_events())

    def _woken(self, event: events.Woken) -> None:
        """An instruction for a whole warp happens here if its threads came to it at different times."""
        for op, group in itertools.groupby(self._take_events(), key=_instruction_of):
            happened = list(group)
            ids = np.unique(np.concatenate([each.threads for each in happened]))
            threads = self.recording.numbers(ids).astype(np.int32)
            self._open_moment(op.site, threads)
            self._add_act(op, threads, happened)

    def _add_act(self, op: ir.Op, threads: np.ndarray, happened: list[AccessEvent | WarpEvent]) -> None:
        moments = self.recording.moments
        if happened or (len(threads) and op.results):
            self.recording.acts.append(Act(op, len(moments) - 1, threads, happened))
            moments[-1].accesses += [each for each in happened if isinstance(each, AccessEvent)]
        self.note_finding(self.machine.report.findings, step=len(moments) - 1)

    def _open_moment(self, site: Site, threads: np.ndarray) -> None:
        """A new step, unless these threads are still on the line of the last."""
        moments = self.recording.moments
        if moments and moments[-1].site == site:
            before = moments[-1].threads
            if threads is before or np.isin(threads, before, kind="table").all():
                return
        moments.append(Moment(site, threads, self._waiting(threads)))

    def _waiting(self, running: np.ndarray) -> dict[Site, np.ndarray]:
        """Where the recorded threads are that neither run nor could."""
        batch = self.machine.batch
        if len(running) == batch.living:
            return {}
        held = batch.alive & self._recorded
        held[running - self._numbers[0]] = False
        for threads in self.machine.ready.values():
            held[threads] = False
        self.room -= int(held.sum())
        waiting = {site: held & (self._last_wait == number) for site, number in self._wait_sites.items()}
        return {site: self._numbers[there] for site, there in waiting.items() if there.any()}

    def _bind(self, op: ir.Bind) -> None:
        machine, recording = self.machine, self.recording
        vectors = (operand.evaluate(machine.registers) for operand in op.operands)
        parts = [vector[self._chosen] if vector.ndim else vector for vector in vectors]
        self.room -= sum(part.size for part in parts)
        poison = machine.poison.of(op.reads, machine.threads)
        undefined = None if poison is None else poison[self._chosen] != 0
        binding = Binding(len(recording.moments) - 1, self._threads, parts, op.spelling, undefined)
        recording.variables.setdefault(op.key, []).append(binding)

    def _take_events(self) -> list[AccessEvent | WarpEvent]:
        """Empties the trace, and returns what the recorded blocks did in it."""
        trace, blocks, taken = self._trace, self.recording.blocks, []
        for event in trace.events:
            if len(blocks) < self.recording.geometry.blocks:
                block = block_of(event.threads)
                event = _only(event, (block >= blocks.start) & (block < blocks.stop))
            if len(event.threads):
                taken.append(event)
                self.room -= len(event.threads) * _elements_each(event)
        del trace.events[:], trace.steps[:], trace.issued[:]
        return taken


def _instruction_of(event: AccessEvent | WarpEvent) -> ir.Op:
    return event.op.issue if isinstance(event, AccessEvent) and event.op.issue else event.op


def _elements_each(event: AccessEvent | WarpEvent) -> int:
    return 1 if isinstance(event, WarpEvent) else max(event.op.width // event.allocation.dtype.itemsize, 1)


def _only(event: Any, chosen: np.ndarray) -> Any:
    """The event for some of its threads."""
    if isinstance(event, AccessEvent):
        event = replace(event, values=tuple(values[chosen] for values in event.values))
    members = {each.name: getattr(event, each.name) for each in fields(event)}
    arrays = {name: value[chosen] for name, value in members.items() if isinstance(value, np.ndarray)}
    return replace(event, **arrays)

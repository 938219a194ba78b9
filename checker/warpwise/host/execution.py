"""Runs a launch that has been accepted, and tells the card and the device what came of it."""

import copy
import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from warpwise.diagnostics.errors import BadOption
from warpwise.diagnostics.findings import Finding, Remark
from warpwise.diagnostics.site import Site
from warpwise.host import mistakes
from warpwise.host.card import CARD
from warpwise.host.failures import fail
from warpwise.host.kernels import Kernel, Translation, arrays_in
from warpwise.host.ordering import LEGACY, Use, Work
from warpwise.host.progress import Progress
from warpwise.sim import run as sim
from warpwise.sim.allocation import Allocation
from warpwise.sim.geometry import MAX_THREADS, Geometry
from warpwise.sim.observers.footprints import Footprints
from warpwise.sim.observers.workload import Workload
from warpwise.sim.state.report import emit_printed

STEP_LIMIT = 5 * sim.STEP_LIMIT  # programs have longer loops than puzzles do
STEP_LIMIT_VARIABLE = "WARPWISE_STEP_LIMIT"
_CHEAP_BYTES, _CHEAP_BYTES_PER_THREAD = 1 << 20, 256  # copying so much is quick beside the launch itself


def step_limit() -> int:
    text = os.environ.get(STEP_LIMIT_VARIABLE) or str(STEP_LIMIT)
    try:
        if (limit := int(float(text))) > 0:
            return limit
    except (ValueError, OverflowError):
        pass
    raise BadOption(
        f"{STEP_LIMIT_VARIABLE} must be a number of steps, such as {10 * STEP_LIMIT}, not {text!r}"
    )


def _place_of(array: np.ndarray) -> object:
    return array.ctypes.data, array.dtype, array.shape, array.strides


class Execution:
    def __init__(self, kernel: Kernel, translation: Translation, work: Work) -> None:
        self.kernel, self.translation, self.work = kernel, translation, work
        self.device = CARD.device
        self.journal = CARD.device.journal
        self._step_limit = self.journal.limits.launch_steps if self.journal else step_limit()
        self.hosts = {
            each: each.host
            for each in translation.program.allocations
            if each.space == "global" and each.host is not None
        }
        self.buffers = {
            each: CARD.memory.find(host.ctypes.data) or CARD.memory.borrow(host)
            for each, host in self.hosts.items()
        }
        CARD.heap_was_used |= any(each.on_heap for each in translation.program.allocations)
        self._reading_the_host: set[Site] = set()  # the lines that read what it can change

    def perform(self, geometry: Geometry, values: list[Any], shared_bytes: int) -> None:
        before = self._copy_for_replays(geometry, values)
        run = self._execute(geometry, values, shared_bytes)
        emit_printed(run.printed)
        replay = partial(
            sim.execute,
            self.kernel.function,
            geometry,
            shared_bytes=shared_bytes,
            step_limit=self._step_limit,
            allow_negative_indices=self.device.allow_negative_indices,
        )
        findings = list(map(self._reworded, run.findings))
        if before is not None and not findings:
            failure = sim.failure_with_lanes_apart(
                run, lambda split: replay(copy.deepcopy(before), split=split)
            )
            findings = failure.findings if failure else []
        notes = [*self.translation.notes, *run.notes, *filter(None, [self.kernel.frozen.change()])]
        if self.device.keep_runs:
            kept = replace(
                run, arguments=self.translation.likeness, before=before, findings=findings, notes=notes
            )
            nbytes = sum(array.nbytes for array in arrays_in(before or ()))
            self.device.add_run(kept, nbytes)
        self._report(findings, notes, run.stopped_by and self._reworded(run.stopped_by))

    def _copy_for_replays(self, geometry: Geometry, values: list[Any]) -> list[Any] | None:
        """A replay draws the run, or tries it with the lanes of a warp apart. It must change nothing."""
        arrays = arrays_in(values)
        nbytes = sum(array.nbytes for array in arrays)
        is_cheap = nbytes <= max(_CHEAP_BYTES, _CHEAP_BYTES_PER_THREAD * geometry.threads)
        is_cheap |= self.journal is not None
        is_wanted = (self.device.keep_runs and is_cheap) or sim.active_masks(self.translation.program)
        has_captured_arrays = len(self.hosts) > len(arrays)
        fits = nbytes <= sim.KEPT_BYTES and geometry.threads <= MAX_THREADS
        if not (is_wanted and fits) or has_captured_arrays:
            return None
        # An array that is passed twice is still one array in a replay.
        copies = {_place_of(array): array.copy("K") for array in arrays}
        return copy.deepcopy(values, {id(array): copies[_place_of(array)] for array in arrays})

    def _execute(self, geometry: Geometry, values: list[Any], shared_bytes: int) -> sim.Run:
        buffers = set(self.buffers.values())
        progress, footprints = Progress(self.kernel.name, self.device.stream), Footprints()
        # Every stream waits for the default one, so there a launch can race only with the host.
        may_race = self.work.stream != LEGACY or any(buffer.host_can_reach for buffer in buffers)
        observers = [progress.watch, footprints.watch] if may_race else [progress.watch]
        workload = Workload()
        blank = []
        if self.journal:
            observers.append(workload.watch)
            blank = [each.name for each, buffer in self.buffers.items() if buffer.is_blank]
        try:
            run = sim.execute(
                self.kernel.function,
                geometry,
                values,
                shared_bytes,
                trace_room=0,
                step_limit=self._step_limit,
                observers=observers,
                allow_negative_indices=self.device.allow_negative_indices,
                reuse=self.translation.program,
                partly_written=[stretch for buffer in buffers for stretch in buffer.partly_written],
                to_the_end=not self.journal,  # A check reports only the first fault.
                counted=self.device.keep_runs and not self.journal,
            )
        finally:
            progress.close()
        if self.journal:
            self.journal.add_launch(self.work, self.kernel.name, geometry, workload, self.buffers, blank)
        for buffer in buffers:
            buffer.settle()
        for allocation, line, kind, spans in footprints:
            if kind != "store" and self.buffers[allocation].host_can_reach:
                self._reading_the_host.add(line)
            use = Use(self.work, kind, spans)
            if not self._is_numbas(line):
                use.line, use.name_at = line, self._namer(allocation)
            CARD.use(self.buffers[allocation], use)
        return run

    def _namer(self, allocation: Allocation) -> Callable[[int], str]:
        first = self.hosts[allocation].ctypes.data
        return lambda address: str(allocation.cell(address - first))

    def _reworded(self, finding: Finding) -> Finding:
        """With what only the host knows."""
        if self._is_numbas(finding.remarks[0].site):
            finding = replace(finding, remarks=(Remark(self.work.site, "this launches it"), *finding.remarks))
        if finding.kind == "uninitialized-read" and finding.cell:
            for allocation, buffer in self.buffers.items():
                if allocation.name == finding.cell.array and buffer.kind == "device":
                    return mistakes.unwritten_in_kernel(finding, buffer)
        if self.journal:  # The rest is about settings that a check does not have.
            return finding
        has_negative_index = finding.kind == "out-of-bounds" and re.search(r"[\[ ]-\d", finding.summary)
        if has_negative_index and not self.device.allow_negative_indices:
            return mistakes.may_count_from_the_end(finding)
        if finding.kind == "step-limit" and not finding.threads:  # it names none unless it is sure of them
            return mistakes.past_the_step_limit(finding, STEP_LIMIT_VARIABLE, self._step_limit)
        if finding.kind in ("step-limit", "deadlock") and self._polls_the_host(finding.remarks[0].site):
            return mistakes.may_wait_for_the_host(finding)
        return finding

    def _polls_the_host(self, loop: Site) -> bool:
        """A thread that is stuck in a loop has run no line below it."""
        return any(line.file == loop.file and line.line >= loop.line for line in self._reading_the_host)

    def _is_numbas(self, line: Site) -> bool:
        """As in `cuda.reduce`, or in an assignment to a device array."""
        function = self.kernel.function
        return function.library and line.file == function.file

    def _report(self, findings: list[Finding], notes: list[Finding], stopped_by: Finding | None) -> None:
        for note in notes:
            if not self._is_numbas(note.remarks[0].site):
                self.device.note(note, self.work.site)
        for finding in findings:
            if not finding.raises:
                self.device.report(finding, self.work.site)
        if self.kernel.function.options.get("debug"):
            CARD.wait_for(self.work.clock)  # numba looks at once whether a thread has raised
        if stopped_by and stopped_by.raises:
            raise copy.copy(stopped_by.raises)
        if stopped_by:
            fail(stopped_by)

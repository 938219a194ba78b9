"""`simulate`, and the `Run` that it returns."""

from __future__ import annotations

import copy
import enum
import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from warpwise.ptx.tma import TensorMap
from warpwise.sim.allocation import Allocation, round_up
from warpwise.sim.counts import Counts
from warpwise.sim.findings import Fault, Finding, Remark
from warpwise.sim.geometry import MAX_THREADS, WARP, Geometry
from warpwise.sim.machine.batch import Batch
from warpwise.sim.machine.memory import Memories
from warpwise.sim.machine.report import MAX_PRINTED, Report
from warpwise.sim.machine.scheduler import Scheduler
from warpwise.sim.machine.stamps import Clock
from warpwise.sim.machine.state import State
from warpwise.sim.program import GridBarrier, Op, Program, Repeat
from warpwise.sim.text import describe_finding, emit
from warpwise.sim.trace import Trace
from warpwise.sim.translate.kernel import translate
from warpwise.sim.translate.statements import Translator
from warpwise.source.function import Function, capture
from warpwise.staging.instruction import Needs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from warpwise.gpu.resources import Resources

BATCH_THREADS = 1 << 14
BATCH_BYTES = 1 << 24
"""Limits on the threads, and on the shared and local memory, of the blocks that run together."""
SMS, SM_BLOCKS, SM_WARPS, SM_SHARED = 132, 32, 64, 228 * 1024
"""An H100's multiprocessors, and what each holds at once. Each block takes 1 KB more than it asks for."""
MAX_RESIDENT_BYTES = 1 << 26
"""A limit on the shared and local memory of blocks that run together because they may wait for each other."""
STEP_LIMIT = 2_000_000
"""The work that one batch may take: about 90,000 rounds of a short loop that touches memory."""
TRACE_ROOM = 400_000
KEPT_BYTES = 1 << 26
"""`simulate` keeps a copy of arguments up to this size, so that the run can be stepped through."""


@dataclass(frozen=True, repr=False)
class Run:
    findings: list[Finding]
    notes: list[Finding]
    counts: Counts
    kernel: Function
    geometry: Geometry
    arguments: Sequence[Any]
    shared_bytes: int
    allocations: list[Allocation]
    trace: Trace
    printed: list[str]
    needs: dict[str, Needs]
    """What card each instruction needs."""
    cluster: int = 1
    """How many blocks make one."""
    before: Sequence[Any] | None = None
    """A copy of the arguments as they were given."""

    def show(self, **options: Any) -> Figure:
        """Draw the run. The options are those of `warpwise.show`."""
        from warpwise.explore.showing import show_run

        return show_run(self, **options)

    def resources(self) -> Resources | None:
        """Registers, spills and occupancy from the real compiler, or None where it is not installed."""
        from warpwise.gpu.compiler import resources_of

        return resources_of(self)

    def __repr__(self) -> str:
        heading = f"{self.kernel.name} on {self.geometry}" + ": no findings" * (not self.findings)
        return "\n\n".join([heading, *map(describe_finding, self.findings + self.notes)])


def simulate(kernel: Any, grid: Any, block: Any, *args: Any, shared_bytes: int = 0) -> Run:
    """Run any `@cuda.jit` kernel on the CPU, changing the NumPy arrays among `args` in place.

    A faulty kernel gives `findings`, not an exception.
    """
    function = capture(kernel)
    for name, argument in zip(function.parameters, args, strict=False):
        _check_argument(name, argument)
    if not isinstance(shared_bytes, int | np.integer) or shared_bytes < 0:
        raise ValueError(f"shared_bytes must be a whole number of bytes, not {shared_bytes!r}")
    before = copy.deepcopy(args) if _nbytes(args) <= KEPT_BYTES else None
    run = replace(execute(function, Geometry.of(grid, block), args, int(shared_bytes)), before=before)
    if run.printed:
        emit("\n".join(run.printed + ["(the rest is left out)"] * (len(run.printed) == MAX_PRINTED)))
    return run


def execute(
    kernel: Function,
    geometry: Geometry,
    arguments: Sequence[Any],
    shared_bytes: int = 0,
    unwritten: Sequence[np.ndarray] = (),
    trace_room: int = TRACE_ROOM,
    step_limit: int = STEP_LIMIT,
    spoilt: str | None = None,
    translator: type[Translator] = Translator,
    scheduler: Callable[[State, int], Scheduler] = Scheduler,
) -> Run:
    """`simulate` for the checker. The arrays in `unwritten` count as holding garbage.

    The instruction called `spoilt` writes nonsense, which shows what depends on it.
    The stepper passes a translator and a scheduler that also take notes.
    """
    report, allocations, needs, cluster = Report(geometry, Trace(trace_room), spoilt), [], {}, 1
    try:
        geometry.require_launchable()
        _require_simulable(geometry)
        with np.errstate(all="ignore"):
            with _collector_paused():
                program = translate(kernel, geometry, arguments, shared_bytes, report.notes, translator)
            allocations, needs, cluster = program.allocations, program.needs, program.cluster
            _run_batches(program, report, Memories(program, report, list(unwritten)), step_limit, scheduler)
    except Fault as fault:
        report.add(
            fault.finding
            if fault.finding.remarks
            else replace(fault.finding, remarks=(Remark(kernel.site()),))
        )
    notes = list(report.notes.values())
    return Run(
        report.findings,
        notes,
        Counts(report.tallies),
        kernel,
        geometry,
        arguments,
        shared_bytes,
        allocations,
        report.trace,
        report.printed,
        needs,
        cluster,
    )


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Translation makes many small objects that last, and looking for garbage among them is wasted time."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def _run_batches(
    program: Program,
    report: Report,
    memories: Memories,
    step_limit: int,
    scheduler: Callable[[State, int], Scheduler],
) -> None:
    geometry, clock = report.geometry, Clock()
    block_bytes = program.shared_bytes + program.local_bytes * geometry.block_threads
    together = max(1, min(BATCH_THREADS // geometry.block_threads, BATCH_BYTES // max(block_bytes, 1)))
    warps = -(-geometry.block_threads // WARP)
    resident = SMS * min(SM_BLOCKS, SM_WARPS // warps, SM_SHARED // (program.shared_bytes + 1024))
    if any(isinstance(op, GridBarrier) for op in program.ops):
        if geometry.blocks > resident:
            summary = f"a launch of {geometry.blocks:,} blocks is too large"
            why = (
                "A grid that synchronises must fit on the card, "
                f"which holds {resident:,} such blocks at once."
            )
            raise Fault(Finding("error", summary, why))
        together = geometry.blocks
    elif any(map(_may_wait_for_a_block, program.ops)):
        if geometry.blocks <= resident:
            together = max(together, MAX_RESIDENT_BYTES // max(block_bytes, 1))
        together = min(together, resident)
    together = round_up(together, program.cluster)
    for first in range(0, geometry.blocks, together):
        batch = Batch(geometry, first, min(together, geometry.blocks - first))
        memories.open_batch(batch.blocks, batch.size)
        state = State(program, batch, memories, clock, report)
        try:
            scheduler(state, step_limit).run()
        finally:
            state.meter.close()
        if report.findings:
            return
        if first + together < geometry.blocks and not state.ordering.scopes:
            memories.close_batch()


def _may_wait_for_a_block(op: Op) -> bool:
    return isinstance(op, Repeat) and op.loop.polls and not op.loop.counted


def _require_simulable(geometry: Geometry) -> None:
    if geometry.threads > MAX_THREADS:
        summary = f"a launch of {geometry.threads:,} threads is too large"
        why = f"The simulator runs at most {MAX_THREADS:,} threads. Try a smaller input."
        raise Fault(Finding("unsupported", summary, why))


def _nbytes(argument: Any) -> int:
    if isinstance(argument, tuple):
        return sum(map(_nbytes, argument))
    return getattr(argument.array if isinstance(argument, TensorMap) else argument, "nbytes", 0)


def _check_argument(name: str, argument: Any) -> None:
    if isinstance(argument, tuple):
        for item in argument:
            _check_argument(name, item)
    elif isinstance(argument, TensorMap):
        _check_argument(name, argument.array)
    elif isinstance(argument, np.ndarray):
        if (argument.dtype.kind == "V" and not argument.dtype.names) or argument.dtype.name.startswith(
            "float8"
        ):
            raise TypeError(
                f"numba has no arrays of {argument.dtype}: pass its bits, "
                f"`{name}.view('uint{8 * argument.itemsize}')`"
            )
        if argument.dtype.hasobject or argument.dtype.kind in "SU":
            raise TypeError(f"`{name}` must be an array of numbers, not of {argument.dtype}")
        if not (argument.flags.aligned and argument.dtype.isnative):
            raise TypeError(
                f"`{name}` is misaligned or byte-swapped: pass `{name}.astype('{argument.dtype.name}')`"
            )
    elif hasattr(argument, "__cuda_array_interface__"):
        raise TypeError(f"`{name}` is on the GPU, but the simulator needs a NumPy array")
    elif argument is not None and not isinstance(argument, int | float | complex | np.generic | enum.Enum):
        raise TypeError(f"`{name}` must be a NumPy array or a number, not a {type(argument).__name__}")

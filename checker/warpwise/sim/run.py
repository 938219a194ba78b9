"""`simulate`, and the `Run` that it returns."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from warpwise.ptx.tma import TensorMap
from warpwise.sim.allocation import Allocation, round_up
from warpwise.sim.counts import Counts
from warpwise.sim.findings import Fault, Finding, Remark
from warpwise.sim.geometry import MAX_THREADS, Geometry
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
from warpwise.source.function import Function, capture
from warpwise.staging.instruction import Needs

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from warpwise.gpu.resources import Resources

BATCH_THREADS = 1 << 14
BATCH_BYTES = 1 << 24
"""Limits on the threads, and on the shared and local memory, of the blocks that run together."""
MAX_COOPERATIVE_THREADS = 132 * 2048
MAX_RESIDENT_BYTES = 132 * 228 * 1024
"""The threads and the shared memory that an H100 holds at once."""
STEP_LIMIT = 2_000_000
"""The work that one batch may take: a few seconds."""
TRACE_ROOM = 400_000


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

    def show(self, **options: Any) -> Figure:
        """Draw the run. The options are those of `warpwise.show`."""
        from warpwise.draw.notebook import show_run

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
    run = execute(function, Geometry.of(grid, block), args, int(shared_bytes))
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
) -> Run:
    """`simulate` for the checker. The arrays in `unwritten` count as holding garbage.

    The instruction called `spoilt` writes nonsense, which shows what depends on it.
    """
    report, allocations, needs = Report(geometry, Trace(trace_room), spoilt), [], {}
    try:
        geometry.require_launchable()
        _require_at_most(geometry, MAX_THREADS, "unsupported", "The simulator runs")
        with np.errstate(all="ignore"):
            program = translate(kernel, geometry, arguments, shared_bytes, report.notes)
            allocations, needs = program.allocations, program.needs
            _run_batches(program, report, Memories(program, report, list(unwritten)), step_limit)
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
    )


def _run_batches(program: Program, report: Report, memories: Memories, step_limit: int) -> None:
    geometry, clock = report.geometry, Clock()
    block_bytes = program.shared_bytes + program.local_bytes * geometry.block_threads
    together = max(1, min(BATCH_THREADS // geometry.block_threads, BATCH_BYTES // max(block_bytes, 1)))
    if any(isinstance(op, GridBarrier) for op in program.ops):
        _require_at_most(
            geometry, MAX_COOPERATIVE_THREADS, "error", "A grid that synchronises must fit on the card:"
        )
        together = geometry.blocks
    elif geometry.threads <= MAX_COOPERATIVE_THREADS and any(map(_may_wait_for_a_block, program.ops)):
        together = min(geometry.blocks, max(together, MAX_RESIDENT_BYTES // max(block_bytes, 1)))
    together = round_up(together, program.cluster)
    for first in range(0, geometry.blocks, together):
        batch = Batch(geometry, first, min(together, geometry.blocks - first))
        memories.open_batch(batch.blocks, batch.size)
        state = State(program, batch, memories, clock, report)
        try:
            Scheduler(state, step_limit).run()
        finally:
            state.meter.close()
        if report.findings:
            return
        if first + together < geometry.blocks and not state.ordering.scopes:
            memories.close_batch()


def _may_wait_for_a_block(op: Op) -> bool:
    return isinstance(op, Repeat) and op.loop.polls and not op.loop.counted


def _require_at_most(geometry: Geometry, limit: int, kind: Any, who: str) -> None:
    if geometry.threads > limit:
        summary = f"a launch of {geometry.threads:,} threads is too large"
        raise Fault(Finding(kind, summary, f"{who} at most {limit:,} threads. Try a smaller input."))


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

"""One launch from start to end: translate the kernel, attach the observers, and run the batches."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.findings import Fault, Finding, Remark
from warpwise.diagnostics.site import Site
from warpwise.diagnostics.text import describe_finding
from warpwise.sim.allocation import Allocation
from warpwise.sim.checks import CHECKS
from warpwise.sim.collector import collecting_seldom
from warpwise.sim.core.batching import run_batches
from warpwise.sim.core.convergence import Split
from warpwise.sim.counts import Counts
from warpwise.sim.explain.active_masks import relies_on_convergence
from warpwise.sim.frontend.kernel import translate
from warpwise.sim.geometry import MAX_PROGRAM_THREADS, MAX_THREADS, Geometry
from warpwise.sim.ir import ActiveMask, Program
from warpwise.sim.observers.counters import Counters
from warpwise.sim.observers.tracer import Tracer
from warpwise.sim.signs import SignAnalysis
from warpwise.sim.state.machine import Machine
from warpwise.sim.state.memory import Stretch, host_memories
from warpwise.sim.state.report import Report
from warpwise.sim.trace import Trace
from warpwise.source.function import Function
from warpwise.staging.instruction import Instruction, Needs

STEP_LIMIT = 2_000_000  # the work for one batch: about 90,000 rounds of a short loop that accesses memory
TRACE_ROOM = 400_000
KEPT_BYTES = 1 << 26  # `simulate` keeps a copy of arguments up to this size, for stepping through the run


@dataclass(frozen=True, repr=False)
class Run:
    kernel: Function
    geometry: Geometry
    arguments: Sequence[Any]
    shared_bytes: int
    findings: list[Finding]
    notes: list[Finding]
    printed: list[str]
    counts: Counts
    trace: Trace
    program: Program
    allocations: list[Allocation]
    instructions: list[Instruction]  # the instructions of `warpwise.ptx` that the machine carries out
    needs: dict[str, Needs]  # what card each instruction needs
    cluster: int  # how many blocks make one
    before: Sequence[Any] | None = None  # a copy of the arguments as they were given
    allow_negative_indices: bool = False
    split: Split | None = None  # how a warp's lanes were parted at each `activemask`, if they were
    active_masks: Sequence[Site] = ()  # the lines that call it
    stopped_by: Finding | None = None  # what kept the threads from starting, or from going on

    def __repr__(self) -> str:
        heading = f"{self.kernel.name} on {self.geometry}"
        if not self.findings:
            heading += ": no findings"
        return "\n\n".join([heading, *map(describe_finding, self.findings + self.notes)])


def execute(
    kernel: Function,
    geometry: Geometry,
    arguments: Sequence[Any],
    shared_bytes: int = 0,
    unwritten: Sequence[np.ndarray] = (),
    trace_room: int = TRACE_ROOM,
    step_limit: int = STEP_LIMIT,
    spoilt: str | None = None,
    observers: Sequence[Callable[[Machine], None]] = (),
    keep_variables: bool = False,
    allow_negative_indices: bool = False,
    split: Split | None = None,
    reuse: Program | None = None,
    partly_written: Sequence[Stretch] = (),
    to_the_end: bool = False,
    counted: bool = True,
    checks: Sequence[Callable[[Machine], None]] = CHECKS,
) -> Run:
    """Run the kernel with the `checks` on. The arrays in `unwritten` count as holding garbage.

    The instruction called `spoilt` writes nonsense, which shows what depends on it. `observers` subscribe
    to the machine's events, and with `keep_variables` they see a `Bind` for each assignment. With a `split`,
    the lanes of a warp reach each `activemask` in two groups.

    For whole programs, `reuse` is a translation whose arrays and numbers are these arguments already. With
    `to_the_end`, a fault stops the run only if the threads cannot go on.
    """
    report = Report(is_for_a_program=to_the_end)
    counters = Counters()
    trace = Trace(trace_room)
    program, stopped_by = Program(), None
    try:
        if reuse:
            program = reuse
        else:
            settings = keep_variables, allow_negative_indices
            program = prepare(kernel, geometry, arguments, shared_bytes, report.notes, *settings)
        memories = host_memories(program, unwritten, partly_written)
        machine = Machine(program, geometry, report, memories, spoilt, to_the_end)
        machine.attach_checks(checks)
        if counted:
            counters.watch(machine)
        if trace_room:
            Tracer(trace).watch(machine)
        for watch in observers:
            watch(machine)
        try:
            with np.errstate(all="ignore"):
                run_batches(machine, step_limit, split)
        finally:
            machine.detach_checks()
            machine.handlers.clear()  # they refer back to it, which would keep its memory alive
    except Fault as fault:
        stopped_by = placed(fault.finding, kernel)
        report.add(stopped_by)
    return Run(
        kernel,
        geometry,
        arguments,
        shared_bytes,
        findings=report.findings,
        notes=list(report.notes.values()),
        printed=report.printed,
        counts=Counts(counters.by_site),
        trace=trace,
        program=program,
        allocations=program.allocations,
        instructions=program.instructions,
        needs=program.needs,
        cluster=program.cluster,
        allow_negative_indices=allow_negative_indices,
        split=split,
        active_masks=active_masks(program),
        stopped_by=stopped_by,
    )


def traced_again(run: Run) -> Run:
    """For drawing a launch of a whole program, which was run without a trace."""
    if run.before is None:
        why = "they were too large, or later launches have taken their room"
        raise CourseError(f"this run cannot be drawn, as no copy of its arrays was kept: {why}")
    launch = run.kernel, run.geometry, copy.deepcopy(run.before), run.shared_bytes
    again = execute(*launch, allow_negative_indices=run.allow_negative_indices)
    return replace(again, before=run.before)


def prepare(
    kernel: Function,
    geometry: Geometry,
    arguments: Sequence[Any],
    shared_bytes: int,
    notes: dict[str, Finding],
    keep_variables: bool = False,
    allow_negative_indices: bool = False,
    for_a_program: bool = False,
) -> Program:
    """The kernel, translated for this launch. Raises `Fault` if no thread can run.

    A whole program may launch more threads, and uses a translation again with other numbers as arguments.
    """
    geometry.require_simulable(MAX_PROGRAM_THREADS if for_a_program else MAX_THREADS)
    settings = keep_variables, allow_negative_indices, for_a_program
    return translated(kernel, geometry, arguments, shared_bytes, notes, *settings)


def translated(
    kernel: Function,
    geometry: Geometry,
    arguments: Sequence[Any],
    shared_bytes: int,
    notes: dict[str, Finding],
    keep_variables: bool = False,
    allow_negative_indices: bool = False,
    late_bound: bool = False,
) -> Program:
    """The same for a launch of any size."""
    with np.errstate(all="ignore"), collecting_seldom():
        program = translate(kernel, geometry, arguments, shared_bytes, notes, keep_variables, late_bound)
    if allow_negative_indices:
        return replace(program, may_be_negative=lambda op, index: True)
    return replace(program, may_be_negative=SignAnalysis(program.blocks).is_negative)


def placed(finding: Finding, kernel: Function) -> Finding:
    """One that names no line gets the kernel's first."""
    return replace(finding, remarks=finding.remarks or (Remark(kernel.site()),))


def active_masks(program: Program) -> list[Site]:
    return list(dict.fromkeys(op.site for op in program.ops if isinstance(op, ActiveMask)))


def failure_with_lanes_apart(
    run: Run, again: Callable[[Split], Run], judge: Callable[[Run], Finding | None] = lambda run: None
) -> Run | None:
    """For a run that went well: one that fails because a warp's lanes reach `activemask` apart, if any does.

    `again` repeats the launch from the start. `judge` may find fault with the results.
    """
    for split in Split if run.active_masks else ():
        apart = again(split)
        if consequence := apart.findings[0] if apart.findings else judge(apart):
            return replace(
                apart, findings=[relies_on_convergence(run.active_masks, split.value, consequence)]
            )
    return None

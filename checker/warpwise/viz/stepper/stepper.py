"""A run to step through, and the state of the controls: which step, whom to follow, and how to colour."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpwise.analysis.accesses import locate
from warpwise.analysis.focus import aligned
from warpwise.analysis.lineage.graph import DataFlow, Detail
from warpwise.analysis.lineage.provenance import Origins, origins
from warpwise.analysis.recorder import record, recorded_with
from warpwise.analysis.recording import History, Recording, histories_of
from warpwise.diagnostics.errors import BadOption
from warpwise.diagnostics.findings import Finding
from warpwise.hardware import WARP
from warpwise.sim.allocation import Allocation
from warpwise.sim.geometry import THREAD_BITS, block_of, thread_of
from warpwise.sim.ir import Barrier, Collective, GridBarrier, Issue, Op
from warpwise.sim.run import Run
from warpwise.staging.actions import CP_ASYNC, WAITS, Action
from warpwise.viz.cases import Cases
from warpwise.viz.stepper.colouring import require_colour
from warpwise.viz.stepper.witness import Witness, witness_of
from warpwise.viz.views.runs.scene import number_of, parse_cell

OPTIONS = ("step", "colour", "block", "warp", "thread", "cell")
KEPT_TAPES = 3
"""A notebook never lets go of old controls. They record their runs again, so that its memory is bounded."""


class Tape:
    """A recording, and the questions that are put to it."""

    def __init__(self, recording: Recording, finding: Finding | None) -> None:
        self.recording, self.finding = recording, finding
        self.histories = histories_of(recording)
        self.last = len(recording.moments) - 1
        self.at_fault = locate(finding.cell, self.histories) if finding and finding.cell else None
        self._origins: tuple[object, Origins] | None = None

    @functools.cached_property
    def arrays(self) -> list[History]:
        """Those to draw: not the mbarriers, which instructions name but never read or write."""
        issues = {op for moment in self.recording.moments for op in moment.waits if isinstance(op, Issue)}
        named = {array for op in issues for place in op.places.values() for array in place.array.origins}
        shared = {array for array in named if array.space == "shared"}
        return [each for each in self.histories.values() if len(each.cells) or each.allocation not in shared]

    @functools.cached_property
    def barrier_steps(self) -> list[int]:
        moments = enumerate(self.recording.moments)
        return [step for step, moment in moments if any(map(_is_stop, moment.waits))]

    @functools.cached_property
    def witness(self) -> Witness | None:
        return witness_of(self.finding, self.recording, self.histories) if self.finding else None

    @property
    def finding_step(self) -> int | None:
        return self.witness.step if self.witness else None

    @functools.cached_property
    def flow(self) -> DataFlow:
        everyone = self.recording.ids(np.arange(self.recording.size, dtype=np.int64))
        return DataFlow(self.recording.acts, everyone, Detail.TEAM)

    def origins(self, array: Allocation, cell: int, thread: int, step: int) -> Origins:
        """Of what a thread would find in the cell after a step. The last answer is kept for redrawing."""
        question = array, cell, self.histories[array].owner(thread), step
        if self._origins is None or self._origins[0] != question:
            ids = self.flow.memory.held(array, cell, self.recording.ids(thread), step)
            self._origins = question, origins(self.flow, ids, self.recording.allocations)
        return self._origins[1]


@dataclass(frozen=True)
class State:
    tape: Tape
    step: int
    colour: str
    thread: int  # whose variables, local arrays and block are shown
    team: range | None  # whose cells are coloured for the whole run; with none, the step's accesses are
    team_name: str | None
    asked: tuple[Allocation, int] | None

    @property
    def block(self) -> range:
        return aligned(self.thread, self.tape.recording.geometry.block_threads)


@dataclass(eq=False)
class Stepper:
    run: Run
    title: str
    subtitle: str
    finding: Finding | None
    start: Callable[[], tuple[Sequence[Any], Sequence[np.ndarray]]]
    """Makes the arguments afresh, and lists the arrays among them that hold poison."""
    with_lines: bool = True  # False for a goal, which tells nothing of the solution's source
    cases: Cases | None = None  # None for a run that is no puzzle's
    case: int = 1

    def tape(self, block: int) -> Tape:
        return _tape(self, recorded_with(block, self.run.geometry))

    @functools.cached_property
    def _thread_at_fault(self) -> int:
        named = self.finding.threads[0] if self.finding and self.finding.threads else 0
        witness = self.tape(block_of(named)).witness if self.finding else None
        return named if witness is None or witness.thread is None else witness.thread

    def state(self, **options: Any) -> State:
        """Checks the options of `show`. What is not chosen follows the finding."""
        if unknown := sorted(set(options) - set(OPTIONS)):
            known = f"{', '.join(OPTIONS)}, and for a puzzle, case"
            raise BadOption(f"the steps view has no option {unknown[0]!r}: it takes {known}")
        step, colour, block, warp, thread, cell = map(options.get, OPTIONS)
        if colour is not None:
            require_colour(colour)
        geometry = self.run.geometry
        at_fault = self._thread_at_fault
        number = block_of(at_fault) if block is None else number_of("block", block, geometry.grid)
        # Each of the three options narrows the team, whose threads are numbered within the block.
        team = range(geometry.block_threads)
        team_name = None if block is None else geometry.block_name(number)
        if warp is not None:
            which = number_of("warp", warp, (geometry.block_warps, 1, 1))
            team, team_name = team[WARP * which :][:WARP], f"warp {which}"
        if thread is not None:
            which = number_of("thread", thread, geometry.block)
            if which not in team:
                raise BadOption(f"thread {thread} is in warp {which // WARP}, not in warp {warp}")
            team, team_name = range(which, which + 1), geometry.thread_name(number << THREAD_BITS | which)
        tape = self.tape(number)
        first = tape.recording.numbers(number << THREAD_BITS)
        followed = first + (thread_of(at_fault) if thread_of(at_fault) in team else team.start)
        coloured = range(first + team.start, first + team.stop) if team_name else None
        step = (tape.finding_step or 0) if step is None else step
        if not isinstance(step, int | np.integer) or not -tape.last - 1 <= step <= tape.last:
            raise BadOption(f"there is no step {step!r}: they run from 0 to {tape.last}, and -1 is the last")
        asked = None if cell is None else parse_cell(cell, tape.histories, is_goal=not self.with_lines)
        step = int(step) % (tape.last + 1)
        return State(tape, step, colour or "thread", followed, coloured, team_name, asked)


@functools.lru_cache(maxsize=KEPT_TAPES)
def _tape(stepper: Stepper, blocks: range) -> Tape:
    return Tape(record(stepper.run, *stepper.start(), blocks), stepper.finding)


def _is_stop(op: Op) -> bool:
    """Whether "Next barrier" stops here. The last two kinds are not waits, but they order a pipeline."""
    if not isinstance(op, Issue):
        is_syncwarp = isinstance(op, Collective) and op.orders_memory
        return is_syncwarp or isinstance(op, Barrier | GridBarrier)
    action, engine = op.instruction.action, op.instruction.engine
    is_wait = action in WAITS  # for a named barrier, a cluster, an mbarrier's phase, or an engine's groups
    is_proxy_fence = action is Action.FENCE and engine is None
    return is_wait or is_proxy_fence or engine is CP_ASYNC  # a `cp_async`, and its commit

"""A run as snapshots of its inputs, of shared memory at each barrier and of its outputs, joined by edges."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from warpwise.analysis.accesses import cells_of, contents, covers, is_by_a_thread, reached
from warpwise.analysis.focus import Focus
from warpwise.analysis.lineage.provenance import provenance
from warpwise.hardware import WARP
from warpwise.sim.allocation import Allocation, Space
from warpwise.sim.geometry import warp_of
from warpwise.sim.ir import Barrier
from warpwise.sim.numeric import is_real
from warpwise.sim.trace import AccessEvent

MAX_SHARED_CELLS_ACROSS = 30  # if all blocks' shared memory is wider than this, only one block's is taken
LONG_TAIL = 16
_MOST_READS = (
    100_000  # behind the stores of the threads that might get arrows. Past that, the first gets them.
)


@dataclass(eq=False)
class Panel:
    """One array at one stage. Cells are numbered in row-major order."""

    allocation: Allocation
    values: np.ndarray
    known: np.ndarray  # which cells hold a value
    poison: np.ndarray  # and in which of those it is poison
    cells: np.ndarray
    threads: np.ndarray  # with `cells`, each distinct cell and thread that read it (an input) or wrote it
    block: int | None = None  # whose shared memory it is
    phase: int = -1  # after how many barriers the writes were made
    lasts_until: float = math.inf  # the phase in which the array is next written
    used: tuple[int, ...] = ()  # along each axis, no later index is ever accessed
    wrong: np.ndarray | None = None
    marks: list[tuple[int, ...]] = field(default_factory=list)


@dataclass
class Stage:
    kind: Literal["inputs", "barrier", "gap", "end", "outputs"]  # a "gap" stands for barriers left out
    panels: list[Panel]

    @property
    def is_shared(self) -> bool:
        return self.kind in ("barrier", "end")


class Edge(NamedTuple):
    """A thread made the value of one cell from that of another."""

    thread: int
    source: tuple[Panel, int]
    target: tuple[Panel, int]
    racy: bool


class _Snapshot(NamedTuple):
    phase: int
    block: int
    array: Allocation


def stages_of(focus: Focus) -> list[Stage]:
    inputs, outputs = Stage("inputs", []), Stage("outputs", [])
    for array in _arrays(focus, "global"):
        accesses = [each for each in focus.run.trace.accesses("global") if each.allocation is array]
        reads = [each for each in accesses if each.op.kind == "load"]
        writes = [each for each in accesses if each.op.kind != "load"]
        kept, panels = _never_written(focus, array, writes), []
        is_output = writes or array in focus.outputs
        if reads or not is_output:
            panels.append(_after(kept, reads[::-1]))  # in reverse, to end with what was first read
            inputs.panels.append(panels[-1])
        if is_output:
            panels.append(replace(_after(kept, writes), wrong=focus.wrong.get(array)))
            outputs.panels.append(panels[-1])
        # An array that is both read and written is marked once, on the side where the fault is.
        in_reading = focus.finding and focus.finding.kind in ("out-of-bounds", "uninitialized-read")
        _mark(focus, panels[0] if in_reading else panels[-1])
        _trim(panels[-1])
    # What is written before any input is read, such as zeros, comes before the inputs.
    shared = _shared_stages(focus)
    loads = focus.run.trace.accesses("global", "load")
    first_read = min((int(each.phases.min()) for each in loads), default=0)
    early = sum(stage.panels[0].phase < first_read for stage in shared)
    return [stage for stage in (*shared[:early], inputs, *shared[early:], outputs) if stage.panels]


def abridged(stages: list[Stage], most: int) -> list[Stage]:
    """With at most so many stages of shared memory: the marked one and that before it, then the outermost."""
    shared = [number for number, stage in enumerate(stages) if stage.is_shared]
    marked = [number for number in shared if any(panel.marks for panel in stages[number].panels)]
    before = [number - 1 for number in marked if number - 1 in shared]
    outermost = [number for pair in zip(shared, reversed(shared), strict=True) for number in pair]
    chosen = list(dict.fromkeys(marked + before + outermost))[:most]
    kept: list[Stage] = []
    for number, stage in enumerate(stages):
        if number in chosen or not stage.is_shared:
            kept.append(stage)
        elif not kept or kept[-1].kind != "gap":
            kept.append(Stage("gap", []))
    return kept


def skips_barriers(stages: list[Stage]) -> bool:
    """Whether some barrier has no stage because nothing was written before it. A gap may hide that."""
    phases = [stage.panels[0].phase for stage in stages if stage.is_shared]
    return phases != list(range(len(phases))) and all(stage.kind != "gap" for stage in stages)


def _arrays(focus: Focus, space: Space) -> list[Allocation]:
    """Those that have axes, and hold plain numbers."""
    arrays = (each for each in focus.run.allocations if each.space == space)
    return [each for each in arrays if each.size and each.shape and is_real(each.dtype)]


def _mark(focus: Focus, panel: Panel) -> None:
    indices = (cell.index for cell in focus.marked if cell.array == panel.allocation.name)
    panel.marks = [index for index in indices if len(index) == len(panel.allocation.shape)]


def _trim(panel: Panel) -> None:
    """Leaves out most of a long tail that is rightly empty, as an output's is after a compaction."""
    wanted = panel.known if panel.wrong is None else panel.known | panel.wrong.ravel()
    if len(panel.used) == 1 and wanted.any():
        length = max([int(np.flatnonzero(wanted)[-1]), *(index[0] for index in panel.marks)]) + 1
        if panel.used[0] - length > LONG_TAIL:
            panel.used = (length + 2,)


def _blank(array: Allocation, block: int | None = None) -> Panel:
    no_cells, nobody = np.zeros(array.size, bool), np.zeros(0, np.int64)
    return Panel(array, np.zeros(array.size), no_cells, no_cells, nobody, nobody, block, used=array.shape)


def _after(before: Panel, accesses: list[AccessEvent]) -> Panel:
    """The array once these accesses are made."""
    values, known, poison = before.values.copy(), before.known.copy(), before.poison.copy()
    pairs = [np.empty((2, 0), np.int64)]
    for access in accesses:
        rows = slice(None) if before.block is None else reached(access) == before.block
        cells, (moved, is_poison) = cells_of(access, rows), contents(access)
        if moved is None:  # A part of a cell stands for the whole.
            moved = access.values[0][:, None]
        values[cells], known[cells], poison[cells] = moved[rows], True, is_poison[rows]
        pairs.append(np.stack([cells.ravel(), access.threads[rows].repeat(cells.shape[1])]))
    cells, threads = np.concatenate(pairs, axis=1)
    limit = threads.max(initial=0) + 1
    cells, threads = np.divmod(np.unique(cells * limit + threads), limit)
    return Panel(before.allocation, values, known, poison, cells, threads, before.block, used=before.used)


def _never_written(focus: Focus, array: Allocation, writes: list[AccessEvent]) -> Panel:
    """The cells that the run left alone, which the array itself still holds. NaN counts as no value."""
    assert array.host is not None
    values = array.host.ravel().astype(float)
    known = ~np.isnan(values) & (focus.run.trace.complete and array not in focus.poisoned)
    for access in writes:
        known[cells_of(access)] = False
    return replace(_blank(array), values=values, known=known)


def _shared_stages(focus: Focus) -> list[Stage]:
    run, arrays = focus.run, _arrays(focus, "shared")
    accesses = [each for each in run.trace.accesses("shared") if each.allocation in arrays]
    used = {}
    for array in arrays:
        cells = np.hstack([0, *(cells_of(each).ravel() for each in accesses if each.allocation is array)])
        used[array] = tuple(int(axis.max()) + 1 for axis in np.unravel_index(cells, array.shape))
    across = sum(shape[-1] + 2 for shape in used.values()) * run.geometry.blocks
    blocks = range(run.geometry.blocks) if across <= MAX_SHARED_CELLS_ACROSS else [focus.block]

    writes: dict[_Snapshot, list[AccessEvent]] = defaultdict(list)
    for access in (each for each in accesses if each.op.kind != "load"):
        for block in blocks:
            if len(phases := access.phases[reached(access) == block]):
                writes[_Snapshot(int(phases[0]), block, access.allocation)].append(access)
    if marked := _marked_snapshot(focus, list(writes)):
        writes.setdefault(marked, [])

    panels: dict[int, list[Panel]] = defaultdict(list)
    latest: dict[tuple[int, Allocation], Panel] = {}
    for snapshot in sorted(writes, key=lambda each: (each.phase, each.block, arrays.index(each.array))):
        phase, block, array = snapshot
        before = latest.get((block, array)) or _blank(array, block)
        before.lasts_until = phase
        panel = replace(_after(before, writes[snapshot]), phase=phase, used=used[array])
        latest[block, array] = panel
        if snapshot == marked:
            _mark(focus, panel)
        panels[phase].append(panel)

    at_barriers = (step.threads for step in run.trace.steps if isinstance(step.block.end, Barrier))
    barriers = len([threads for threads in at_barriers if len(focus.within(threads))])
    return [Stage("barrier" if phase < barriers else "end", some) for phase, some in panels.items()]


def _marked_snapshot(focus: Focus, snapshots: list[_Snapshot]) -> _Snapshot | None:
    """Where the shared cell that is asked about, or else the one at fault, is to be marked."""
    finding, cell = focus.finding, focus.marked[-1] if focus.marked else None
    array = next((each for each in _arrays(focus, "shared") if cell and each.name == cell.array), None)
    if not cell or not array:
        return None
    written = [each.phase for each in snapshots if each.block == focus.block and each.array is array] or [0]
    if focus.asked or not finding or finding.kind == "out-of-bounds":
        return _Snapshot(written[0], focus.block, array)
    # The first phase in which each of the finding's threads reaches the cell on its line.
    phases: list[set[int]] = []
    for remark, thread in zip(finding.remarks, finding.threads, strict=False):
        phases.append(set())
        for access in focus.run.trace.accesses("shared"):
            if access.allocation is array and access.op.site == remark.site:
                phases[-1].update(access.phases[(access.threads == thread) & covers(access, cell)].tolist())
    phase = min(set.intersection(*phases), default=0) if phases else 0
    if finding.kind != "race":  # A read sees what was written before its own phase.
        phase = max((each for each in written if each < phase), default=phase)
    return _Snapshot(phase, focus.block, array)


def edges_of(focus: Focus, panels: list[Panel]) -> list[Edge]:
    """For the threads that are followed, or else for the first few. `panels` are in order of time."""
    stores = provenance(focus.run.trace, _threads(focus))
    order = {event: number for number, event in enumerate(focus.run.trace.events)}
    first_written = {_place(store, row): order[store] for store, row in reversed(stores)}
    edges, followed = [], focus.threads
    if not followed and sum(map(len, stores.values())) > _MOST_READS:  # as in a long scan
        followed = (min(int(store.threads[at]) for store, at in stores),)
    for (store, at), reads in stores.items():
        thread, target = int(store.threads[at]), _panel_of(focus, panels, store, at, is_own=True)
        if not target or not is_by_a_thread(store) or (followed and thread not in followed):
            continue
        for load, row in sorted(reads, key=lambda read: (read[0].step, read[1], order[read[0]])):
            is_own = first_written.get(_place(load, row), math.inf) < order[load]
            source = _panel_of(focus, panels, load, row, is_own)
            if not source or not is_by_a_thread(load):
                continue
            racy = _is_racy(focus, source, load, row)
            if source is not target or racy:
                starts, ends = cells_of(load, row).tolist(), cells_of(store, at).tolist()
                # Two vectors are paired cell by cell, and a single cell with each cell of a vector.
                for i in range(math.lcm(len(starts), len(ends))):
                    start, end = starts[i % len(starts)], ends[i % len(ends)]
                    edges.append(Edge(thread, (source, start), (target, end), racy))
    return list(dict.fromkeys(edges))


def _threads(focus: Focus) -> set[int]:
    """Whole warps, so that shuffles can be followed."""
    if focus.threads:
        return {warp_of(thread) * WARP + lane for thread in focus.threads for lane in range(WARP)}
    geometry = focus.run.geometry
    ids = geometry.ids(0, geometry.blocks) if geometry.threads <= 2 * WARP else geometry.ids(focus.block, 1)
    # Only one thread will get arrows, and one warp's fragments take long enough to follow.
    return set(ids[: WARP if focus.run.trace.issued else 2 * WARP].tolist())


def _place(access: AccessEvent, row: int) -> tuple[object, ...]:
    return access.allocation, access.threads[row], access.offsets[row], access.phases[row]


def _panel_of(focus: Focus, panels: list[Panel], access: AccessEvent, row: int, is_own: bool) -> Panel | None:
    """A thread's own value is in the panel being written. Another's is in the last, unless the two race."""
    block, phase = int(reached(access)[row]), access.phases[row]
    panels = [each for each in panels if each.allocation is access.allocation and each.block in (None, block)]
    if panels and access.allocation.space == "global":
        return panels[-1] if is_own else panels[0]  # the output, or the input
    now = next((each for each in panels if each.phase == phase), None)
    if is_own or (now and _is_racy(focus, now, access, row)):
        return now
    return next((each for each in reversed(panels) if each.phase < phase <= each.lasts_until), now)


def _is_racy(focus: Focus, panel: Panel, load: AccessEvent, row: int) -> bool:
    """A race names its writer and then its reader. One with a whole block of a cluster has no reader."""
    finding = focus.finding
    if not finding or finding.kind != "race" or load.threads[row] not in finding.threads[1:2]:
        return False
    is_the_cell = load.allocation.cell(load.offsets[row]) == finding.cell
    return is_the_cell and bool(panel.marks) and (panel.block is None or panel.phase == load.phases[row])

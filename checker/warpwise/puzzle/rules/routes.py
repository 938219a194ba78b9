"""Rules about the way that data takes: by which thread, through which memory, and by which instruction."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from warpwise.analysis.lineage.provenance import provenance
from warpwise.diagnostics.findings import Cell, Remark
from warpwise.diagnostics.wording import plural
from warpwise.layout import Layout, product_each
from warpwise.puzzle.case import Case
from warpwise.puzzle.definition import View
from warpwise.puzzle.rules.rule import KEPT, Reading, Rule, breach, lines_of, tally
from warpwise.puzzle.trial import Trial
from warpwise.sim.allocation import Space
from warpwise.sim.geometry import NOBODY, THREAD_BITS, block_of, thread_of
from warpwise.sim.ir import AccessKind
from warpwise.sim.trace import AccessEvent
from warpwise.staging.actions import Action

Pair = tuple[int, int]


def dealt(shape: Pair, threads: Layout, patch: Pair = (1, 1), tile: Pair | None = None) -> np.ndarray:
    """The owners if each thread takes a patch, the patches lie like `threads`, and that pattern repeats."""
    row, column = np.indices(shape, np.int64)
    down, across = product_each(threads.shape)
    thread = threads(row // patch[0] % down, column // patch[1] % across)
    height, width = tile or shape  # each tile has a block of its own, numbered along the rows
    block = row // height * (shape[1] // width) + column // width
    return block << THREAD_BITS | thread


def by_owner(text: str, **owners: Callable[[Case], np.ndarray]) -> Rule:
    """Each cell is accessed once, by its owner. A keyword gives an argument's table of owners for a case."""

    def measure(trial: Trial) -> Reading:
        for find_breach in (_wrong_thread, _repeated):
            for name, owners_of in owners.items():
                if reading := find_breach(trial, name, owners_of(trial.case)):
                    return reading
        return Reading("cells moved by the wrong thread", 0, 0)

    return Rule(text, measure, "owners")


def _wrong_thread(trial: Trial, name: str, owners: np.ndarray) -> Reading | None:
    """The first cell, along the rows, that is accessed by a thread other than its owner."""
    strays = []
    for access, cells in trial.cells_accessed(name):
        for at in np.flatnonzero(owners.flat[cells] != access.threads):
            strays.append((int(cells[at]), int(access.threads[at]), access))
    if not strays:
        return None
    number, thread, access = min(strays, key=lambda stray: stray[:2])
    cell, owner, verb = _cell(access, number), owners.flat[number], _verb(access)
    whose = "it is not part of the tensor" if owner == NOBODY else f"it belongs to {trial.thread_name(owner)}"
    count = len({number for number, _, _ in strays})
    remark = Remark(access.op.site, f"{plural(count, 'cell')} of {owners.size:,} {verb} by the wrong thread")
    summary = f"{cell} is {verb} by {trial.thread_name(thread)}, but {whose}"
    return Reading("", count, 0, summary, (remark,), (thread,), cell)


def _repeated(trial: Trial, name: str, owners: np.ndarray) -> Reading | None:
    accessed = trial.cells_accessed(name)
    counts = tally(cells for _, cells in accessed)
    number = int(counts.argmax())
    if counts[number] <= 1:
        return None
    accesses = [access for access, cells in accessed if number in cells]
    cell = _cell(accesses[0], number)
    verbs = " or ".join(dict.fromkeys(map(_verb, accesses)))
    remarks = tuple(dict.fromkeys(Remark(each.op.site, f"{_verb(each)} here") for each in accesses))
    summary = f"{cell} is {verbs} {counts[number]:,} times, but once is enough"
    return Reading("", counts[number], 1, summary, remarks, (int(owners.flat[number]),), cell)


def _cell(access: AccessEvent, number: int) -> Cell:
    return Cell(access.allocation.name, tuple(map(int, np.unravel_index(number, access.allocation.shape))))


def _verb(access: AccessEvent) -> str:
    return "read" if access.op.kind == "load" else "written"


def own_cell_only() -> Rule:
    """For a 2D launch over row-major matrices of one shape."""
    label = "accesses to other threads' cells"

    def measure(trial: Trial) -> Reading:
        width, height, _ = trial.case.geometry.block
        for access in trial.accesses("global"):
            block_y, block_x = np.divmod(block_of(access.threads), trial.case.geometry.grid[0])
            y, x = np.divmod(thread_of(access.threads), width)
            own_row, own_column = block_y * height + y, block_x * width + x
            row, column = access.allocation.index(access.offsets)
            foreign = (row != own_row) | (column != own_column) | (access.op.count > 1)
            if foreign.any():
                at = foreign.argmax()
                thread, cell = int(access.threads[at]), access.allocation.cell(access.offsets[at])
                own = f"[{own_row[at]}, {own_column[at]}]"
                summary = f"{trial.thread_name(thread)} touches {cell}, but its own cell is {own}"
                return Reading(label, foreign.sum(), 0, summary, (Remark(access.op.site),), (thread,), cell)
        return Reading(label, 0, 0)

    return Rule("In global memory, a thread touches only the cell at its own row and column.", measure)


def through_shared_memory(text: str = "Each value passes through shared memory on its way.") -> Rule:
    def measure(trial: Trial) -> Reading:
        """Follows the values that the threads of the first block and of the last one store."""
        geometry = trial.case.geometry
        followed = {*geometry.ids(0, 1).tolist(), *geometry.ids(geometry.blocks - 1, 1).tolist()}
        for (store, at), reads in provenance(trial.run.trace, followed).items():
            loads = sorted((load for load, _ in reads), key=lambda load: load.op.site.line)
            if store.allocation.space == "global" and {each.allocation.space for each in loads} != {"shared"}:
                thread, cell = int(store.threads[at]), store.allocation.cell(store.offsets[at])
                writer = Remark(store.op.site, f"{trial.thread_name(thread)} writes it")
                direct = (each for each in loads if each.allocation.space == "global")
                readers = lines_of(direct, "it is read straight from global memory")
                summary = f"the value of {cell} does not come from shared memory"
                return breach(summary, writer, *readers, thread=thread, cell=cell)
        return KEPT

    return Rule(text, measure)


def only_by(instruction: str, space: Space, kind: AccessKind, text: str, of: tuple[str, ...] = ()) -> Rule:
    """Every load, or every store, in that memory is the instruction's; with `of`, in those arguments."""
    kinds: list[AccessKind] = ["load"] if kind == "load" else ["store", "atomic"]

    def measure(trial: Trial) -> Reading:
        watched = [trial.allocation(name) for name in of]
        for access in trial.accesses(space, *kinds):
            used = access.op.issue.name if access.op.issue else None
            if used != instruction and (not of or access.allocation in watched):
                thread, cell = int(access.threads[0]), access.allocation.cell(access.offsets[0])
                how = f"`{used}`" if used else f"an ordinary {kind}"
                summary = f"{cell} is {_verb(access)} by {how}, not by `{instruction}`"
                remark = Remark(access.op.site, trial.thread_name(thread))
                return breach(summary, remark, thread=thread, cell=cell)
        return KEPT

    return Rule(text, measure)


def asynchronous_loads(of: str) -> Rule:
    text = f"The loads are asynchronous: only `cp.async` reads `{of}`."
    return replace(only_by("cp_async", "global", "load", text, (of,)), view="owners")


def transposing_load() -> Rule:
    def measure(trial: Trial) -> Reading:
        ops = (each.op for each in trial.run.trace.issued)
        loads = [op for op in ops if op.instruction.action is Action.MATRIX_LOAD]
        if any(load.instruction.transposed for load in loads):
            return KEPT
        return breach("no `ldmatrix` has `trans=True`", Remark(loads[-1].site) if loads else trial.at_kernel)

    return Rule("One of the loads has `trans=True`.", measure, "fragments")


def comes_from(instruction: str, text: str, view: View = "flow") -> Rule:
    def measure(trial: Trial) -> Reading:
        """Runs again with the instruction writing nonsense: no element of the result may survive that."""
        uses = trial.issued(instruction)
        if not uses:
            return breach(f"the kernel never runs `{instruction}`", trial.at_kernel)
        if cell := trial.independent_of(instruction):
            summary = f"{cell} does not depend on what `{instruction}` gives"
            return breach(summary, Remark(uses[0].op.site), cell=cell)
        return KEPT

    return Rule(text, measure, view)


def product_from(instruction: str, multiply_adds: Callable[[Case], int]) -> Rule:
    """`multiply_adds` is the least that the product takes. The instruction must do them all."""
    rule = comes_from(instruction, f"The whole product comes from `{instruction}`.")

    def measure(trial: Trial) -> Reading:
        reading = rule.measure(trial)
        done, needed = trial.run.counts.tensor_multiply_adds, multiply_adds(trial.case)
        if reading.broken or done >= needed:
            return reading
        summary = f"`{instruction}` does only {done:,} of the product's {needed:,} multiply-adds"
        return breach(summary, Remark(trial.issued(instruction)[0].op.site))

    return Rule(rule.text, measure)

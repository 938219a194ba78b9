"""Where in a recording a finding shows: the step at which the stepper opens, and the thread to follow."""

from dataclasses import dataclass

import numpy as np

from warpwise.analysis.accesses import locate
from warpwise.analysis.recording import History, Recording
from warpwise.diagnostics.findings import Finding
from warpwise.sim.allocation import Allocation
from warpwise.sim.geometry import block_of


@dataclass(frozen=True)
class Witness:
    step: int
    thread: int | None = None  # its id; with none, the finding's own thread is followed


def witness_of(finding: Finding, recording: Recording, histories: dict[Allocation, History]) -> Witness:
    """The simulator notes when it sees a fault. A broken rule or a wrong result has to be looked for."""
    if recording.found and recording.found[0].kind == finding.kind:
        return Witness(recording.found[1])
    end = Witness(len(recording.moments) - 1)
    place = locate(finding.cell, histories) if finding.cell else None
    if finding.kind == "rule":
        access = _access_at_fault(finding, histories[place[0]], place[1]) if place else None
        if witness := access or _first_run_of_a_line(finding, recording):
            return witness
    if recording.cut:
        return end
    if place:
        history, cell = histories[place[0]], place[1]
        return Witness(int(max(history.steps[history.writes & (history.cells == cell)], default=end.step)))
    sites = [remark.site for remark in finding.remarks[:1]]
    return next((Witness(at) for at, each in enumerate(recording.moments) if each.site in sites), end)


def _access_at_fault(finding: Finding, history: History, cell: int) -> Witness | None:
    """A read or a write of the cell, on one of the finding's lines, and by its thread if it names one.

    The last is taken: where a cell is accessed too often, the first is not yet one too many.
    """
    recording, sites = history.recording, {remark.site for remark in finding.remarks}
    for row in np.flatnonzero(history.cells == cell)[::-1].tolist():
        step, thread = int(history.steps[row]), recording.ids(int(history.threads[row]))
        if recording.moments[step].site in sites and (not finding.threads or thread in finding.threads):
            return Witness(step, thread)
    return None


def _first_run_of_a_line(finding: Finding, recording: Recording) -> Witness | None:
    """Of the finding's first line, by its thread. For a block, a rule names thread 0, which may be idle."""
    sites = [remark.site for remark in finding.remarks[:1]]
    if recording.moments[0].site in sites:  # The kernel's own line stands for no line at all.
        return None
    runs = [(step, each) for step, each in enumerate(recording.moments) if each.site in sites]
    if not finding.threads:
        return next((Witness(step, recording.ids(int(each.threads[0]))) for step, each in runs), None)
    named, in_its_block = finding.threads[0], None
    for step, moment in runs:
        ids = recording.ids(moment.threads.astype(np.int64))
        if named in ids:
            return Witness(step, named)
        if in_its_block is None and len(mates := ids[block_of(ids) == block_of(named)]):
            in_its_block = Witness(step, int(mates[0]))
    return in_its_block

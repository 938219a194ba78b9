"""Chooses the picture that explains a finding."""

from collections.abc import Sequence

from warpwise.analysis.ownership import has_several_writers
from warpwise.diagnostics.findings import Finding
from warpwise.puzzle.definition import View
from warpwise.sim.run import Run
from warpwise.staging.actions import MATRIX_MOVES, SPLIT_BARRIER_ACTIONS, Action

_GENERAL = ("flow", "lanes", "sectors", "timeline")
"""These say little about values. With one as its goal, a wrong result is drawn as in any kernel."""
_OF_PLACES = ("owners", "fragments", "tiles")  # the views of puzzles whose point is which cell goes where


def view_for(findings: Sequence[Finding], run: Run, usual: View = "flow") -> View:
    """The picture that shows the first finding best. `usual` is that of the puzzle's goal."""
    kind = findings[0].kind if findings else None
    actions = {each.action for each in run.instructions}
    is_pipeline = actions & SPLIT_BARRIER_ACTIONS or any(each.engine for each in run.instructions)
    if findings and usual in _OF_PLACES and (view := _view_of_wrong_index(findings[0], run, usual)):
        return view
    if kind == "async-hazard" or (kind in ("deadlock", "race") and is_pipeline):
        return "timeline"
    if kind in ("warp-mask", "barrier-divergence", "deadlock"):
        return "lanes"
    if kind == "wrong-result" and usual not in _GENERAL:
        return usual
    if kind in (None, "wrong-result") and actions & {Action.PRODUCT, *MATRIX_MOVES}:
        return "fragments"
    return "flow"


def _view_of_wrong_index(finding: Finding, run: Run, usual: View) -> View | None:
    """A thread that takes the wrong cells may end in any of these faults. It is drawn beside the goal."""
    cell = finding.cell
    space = next((each.space for each in run.allocations if cell and each.name == cell.array), None)
    if finding.kind in ("out-of-bounds", "misaligned"):
        if space == "global" and cell and len(cell.index) == 1:  # No two indices can have been mixed up.
            return usual if usual == "tiles" else None
        if space == "local":
            return None
        return "owners" if space == "global" else usual
    if finding.kind == "wrong-result" and space == "global" and not finding.threads:  # Nobody wrote the cell.
        return "owners"
    is_clash = finding.kind == "race" and cell is not None and has_several_writers(run, cell)
    is_gap = finding.kind == "uninitialized-read" and space == "shared"
    if is_clash or is_gap:
        return "tiles" if space == "shared" and usual == "tiles" else "owners"
    return None

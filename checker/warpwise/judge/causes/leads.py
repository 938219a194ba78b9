"""Where the search for a slip starts: the pieces of source that a finding, and its run, point at.

The weights are rough odds, and only rank lines. `benchmarks/mutants.py` measures how well they do.
"""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from warpwise.analysis.accesses import covers
from warpwise.analysis.dependences import Dependences, Role
from warpwise.diagnostics.findings import Finding
from warpwise.diagnostics.site import Site
from warpwise.judge.causes.wrong_cell import WrongCell
from warpwise.sim import ir
from warpwise.sim.explain.threads import VERBS
from warpwise.sim.geometry import NOBODY
from warpwise.sim.run import Run

Odds = dict[Role, float]  # how likely a slip in each role is to have this effect

_PLACE: Odds = {Role.VALUE: 0, Role.INDEX: 1, Role.GUARD: 1}
_ARITHMETIC: Odds = {Role.VALUE: 1, Role.INDEX: 0.4, Role.GUARD: 0.4}
_OTHER_INPUTS: Odds = {Role.VALUE: 0.4, Role.INDEX: 1, Role.GUARD: 0.8}
_ANY: Odds = dict.fromkeys(Role, 1)
_FAINT, _DOUBLE, _STRONG = 0.1, 2, 8
_CLEARED = 0.7  # how far a line is cleared by having a part in every right value too
_HEADERS = (ast.If, ast.For, ast.While)


class Lead(NamedTuple):
    node: ast.AST
    role: Role
    weight: float
    remark: str = ""  # what to say of its line


@dataclass(frozen=True)
class Leads:
    starts: list[Lead]
    odds: Odds
    settled: frozenset[Site] = frozenset()  # the run has told what part these lines had in the value
    cleared: frozenset[Site] = frozenset()  # tests that are known to have had no part
    unrun: frozenset[Site] = frozenset()  # lines that no thread came to, so a slip there has no effect


def of_line(graph: Dependences, site: Site) -> Leads:
    return Leads(list(_lines(graph, [site])), _ANY)


def of_wrong_cell(graph: Dependences, wrong: WrongCell) -> Leads:
    if not wrong.is_written:
        return _of_unwritten_cell(graph, wrong)
    run = wrong.trial.run
    accesses = _accesses(run)
    writes = [op for op in accesses if op.kind != "load"]

    # A line is suspect as far as wrong values pass through it and right ones do not: a *spectrum* of the run.
    starts: list[Lead] = []
    remark = "the wrong values pass through here"
    for site, (of_wrong, of_right) in wrong.shares.items():
        weight = max(of_wrong**2 * (1 - _CLEARED * of_right), _FAINT)
        if of_wrong and not _is_header(graph, site):
            starts += _lines(graph, [site], Role.VALUE, weight, remark)
        starts += _places(graph, [op for op in accesses if op.site == site], weight)
    # What a store should have put there, or a branch should have added, leaves no trace in the value.
    highest = max((lead.weight for lead in starts), default=1)
    starts += _places(graph, writes, _FAINT * highest)
    starts += _never_entered(graph, run, highest)
    if wrong.needs and wrong.needs.used and wrong.needs.missing and not wrong.needs.extra:
        starts += _restarts(graph, [site for site, (of_wrong, _) in wrong.shares.items() if of_wrong])

    if wrong.needs and (wrong.needs.missing or wrong.needs.extra):
        odds = _OTHER_INPUTS
    else:
        odds = _ANY if wrong.origins and wrong.origins.blurred_by else _ARITHMETIC
    return Leads(starts, odds, frozenset(wrong.shares), unrun=_never_run(run))


def _of_unwritten_cell(graph: Dependences, wrong: WrongCell) -> Leads:
    run, array = wrong.trial.run, wrong.trial.allocation(wrong.name)
    written = np.argwhere(wrong.writers != NOBODY)
    # If the cell's row is written but its column never is, only the column's index can be to blame.
    axes = np.flatnonzero((written != wrong.cell.index).all(axis=0))
    starts = list(_never_entered(graph, run))
    for op in _accesses(run):
        if op.kind != "load" and array in op.array.origins:
            is_one_axis = len(axes) == 1 and len(op.indices) == len(array.shape)
            starts += _on_axis(graph, op, int(axes[0])) if is_one_axis else _places(graph, [op])
    return Leads(starts, _PLACE, cleared=_always_entered(run))


def of_fault(graph: Dependences, run: Run, finding: Finding) -> Leads:
    sites = [remark.site for remark in finding.remarks]
    if finding.kind == "race" and _may_lack_a_barrier(run, finding):
        return Leads([], _PLACE)  # A line that is not there cannot be cited, and the others would mislead.
    name = finding.cell.array if finding.cell else None
    to_array = [op for op in _accesses(run) if any(each.name == name for each in op.array.origins)]
    starts: list[Lead] = []
    if finding.kind == "out-of-bounds" and run.trace.stray:
        starts += _on_axis(graph, *run.trace.stray)
    elif at_fault := [op for op in to_array if op.site in sites]:
        starts += _places(graph, at_fault)
    elif finding.kind == "rule":  # It may be about where accesses go. Any other is about the design.
        starts += _places(graph, [op for op in _accesses(run) if op.site in sites])
    elif finding.kind == "compile-error" and (quoted := list(_quoted(graph, sites, finding.summary))):
        starts += quoted
    else:
        starts += _lines(graph, sites, Role.INDEX)

    if finding.kind == "uninitialized-read":
        starts += _places(graph, [op for op in to_array if op.kind != "load"])
    if finding.kind in ("async-hazard", "deadlock"):
        starts += _never_entered(graph, run)
    for site in sites:
        while site.caller:
            remark = f"this call leads to line {site.line}"
            starts += _lines(graph, [site.caller], Role.INDEX, _DOUBLE, remark)
            site = site.caller
    return Leads(starts, _PLACE)


def _may_lack_a_barrier(run: Run, race: Finding) -> bool:
    """Not if one run of one line, a store, brings both threads to the cell: no barrier fits in there."""
    cell = race.cell
    if not cell:
        return False
    threads: dict[tuple[int, Site], set[int]] = defaultdict(set)
    stores = set()
    for access in run.trace.accesses():
        if access.allocation.name == cell.array and (there := access.threads[covers(access, cell)]).size:
            threads[access.step, access.op.site].update(there.tolist())
            if access.op.kind != "load":
                stores.add((access.step, access.op.site))
    return not any(threads[moment].issuperset(race.threads) for moment in stores)


def _accesses(run: Run) -> list[ir.Access]:
    """All in the program, whether they ran or not, and those that instructions made of their own accord."""
    return list(dict.fromkeys([*run.program.accesses, *(each.op for each in run.trace.accesses())]))


def _is_header(graph: Dependences, site: Site) -> bool:
    return any(isinstance(statement, _HEADERS) for statement in graph.statements[site])


def _lines(
    graph: Dependences, sites: Iterable[Site], role: Role = Role.VALUE, weight: float = 1, remark: str = ""
) -> Iterator[Lead]:
    """All that is on these lines."""
    for statement in (each for site in sites for each in graph.statements[site]):
        parts = [each for each in ast.iter_child_nodes(statement) if isinstance(each, ast.expr)]
        yield from (Lead(node, role, weight, remark) for node in (statement, *parts))


def _quoted(graph: Dependences, sites: Iterable[Site], summary: str) -> Iterator[Lead]:
    """The expressions on these lines that a message is about."""
    for statement in (each for site in sites for each in graph.statements[site]):
        for node in graph.own_nodes(statement):
            if summary.startswith(f"`{ast.unparse(node)}`"):
                yield Lead(node, Role.INDEX, 1)


def _places(graph: Dependences, ops: Iterable[ir.Subscript], weight: float = 1) -> Iterator[Lead]:
    """What decides where these accesses go, and whether they are made."""
    for op in ops:
        remark = f"this {VERBS[op.kind] if isinstance(op, ir.Access) else 'indexes'} `{op.label}`"
        for statement in graph.statements[op.site]:
            nodes = list(graph.own_nodes(statement))
            subscripts = [each for each in nodes if isinstance(each, ast.Subscript)]
            spelt: list[ast.expr] = [each for each in subscripts if ast.unparse(each.value) == op.label]
            # An atomic, a vector or an instruction is spelt as a call.
            for node in spelt or [each for each in nodes if isinstance(each, ast.Call | ast.Subscript)]:
                yield Lead(node, Role.INDEX, weight, remark)
            for guard in (statement, *(each.test for each in nodes if isinstance(each, ast.IfExp))):
                yield Lead(guard, Role.GUARD, weight, remark)


def _on_axis(graph: Dependences, op: ir.Subscript, axis: int) -> Iterator[Lead]:
    """The same, but of the indices only one."""
    for lead in _places(graph, [op]):
        match lead.node:
            case ast.Subscript(value=array, slice=ast.Tuple(elts=indices)) if len(indices) == len(op.indices):
                yield from (lead._replace(node=node) for node in (array, indices[axis]))
            case _:
                yield lead


def _restarts(graph: Dependences, sites: Iterable[Site]) -> Iterator[Lead]:
    """Where a loop overwrites a variable that one of these lines adds to, so that earlier terms are lost."""
    for statement in (each for site in sites for each in graph.statements[site]):
        if isinstance(statement, ast.AugAssign) and isinstance(statement.target, ast.Name):
            for earlier in graph.edges[statement.target]:
                overwrites = isinstance(earlier, ast.Name) and isinstance(graph.holders[earlier], ast.Assign)
                if overwrites and earlier in graph.repeated:
                    remark = f"`{statement.target.id}` starts again in each round"
                    yield Lead(earlier, Role.INDEX, _STRONG, remark)


def _never_entered(graph: Dependences, run: Run, weight: float = 1) -> Iterator[Lead]:
    """The tests and loops that threads came to, but whose bodies none entered."""
    entered = dict.fromkeys(step.block for step in run.trace.steps)
    branches = [block.end for block in entered if isinstance(block.end, ir.Branch)]
    taken = {branch.site for branch in branches if branch.targets[0] in entered}
    sites = [each.site for each in branches if each.site not in taken and _is_header(graph, each.site)]
    return _lines(graph, sites, Role.GUARD, weight, "no thread enters this")


def _never_run(run: Run) -> frozenset[Site]:
    """The lines that no thread came to, with the calls among them."""

    def lines(blocks: Iterable[ir.Block]) -> Iterator[Site]:
        for op in (each for block in blocks for each in (*block.ops, block.end)):
            site: Site | None = op.site
            while site:
                yield site
                site = site.caller

    if not run.trace.complete:
        return frozenset()
    return frozenset(lines(run.program.blocks)) - set(lines({step.block for step in run.trace.steps}))


def _always_entered(run: Run) -> frozenset[Site]:
    """The tests that turned no thread away."""
    visits: Counter[ir.Block] = Counter()
    for step in run.trace.steps:
        visits[step.block] += len(step.threads)
    branches = [block for block in visits if isinstance(block.end, ir.Branch)]
    parting = {block.end.site for block in branches if visits[block.end.targets[0]] != visits[block]}
    return frozenset(block.end.site for block in branches) - parting

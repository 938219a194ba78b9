"""Ranks the lines that a finding rests on, by how likely each is to hold the slip.

Suspicion spreads from the leads along the dependence graph, and fades with each step: a weighted backward
slice. A line's score sums those of its pieces, so a line with more in it to get wrong ranks higher.
"""

import ast
import functools
import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from warpwise.analysis.dependences import Dependences, Role
from warpwise.diagnostics.findings import Remark
from warpwise.diagnostics.site import Site
from warpwise.judge.causes.leads import Lead, Leads
from warpwise.source.function import Function

MOST_LINES = 4  # that a finding cites, unless it had more to begin with
_LEAST_SHARE = 0.1  # of all the suspicion, for a line to be worth a look
_SHARPNESS = 1.4  # the power that scores are raised to first, so that a clear leader is cited alone
_PAST_VARIABLE, _PAST_GUARD = 0.85, 0.7  # how much suspicion gets past each
_CHANCES = {  # of a slip in each kind of piece, where any other expression has 1
    ast.BinOp | ast.Compare | ast.BoolOp | ast.UnaryOp | ast.AugAssign: 1.5,
    ast.Constant | ast.If | ast.For | ast.While: 2,
    ast.Name | ast.stmt: 0.6,
}


def suspects(
    graph: Dependences, leads: Leads, cited: Sequence[Remark], stub: Function | None
) -> tuple[Remark, ...]:
    """The likeliest lines that are not cited yet, each with its part in the finding."""
    suspicion: dict[ast.AST, float] = defaultdict(float)
    remarks: dict[Site, str] = {}
    for lead in _spread(graph, leads):
        site = graph.sites.get(lead.node)
        if site and leads.odds[lead.role] and not _is_given(graph, site, stub):
            suspicion[lead.node] = max(suspicion[lead.node], lead.weight * leads.odds[lead.role])
            remarks.setdefault(site, lead.remark)
    scores: dict[Site, float] = defaultdict(float)
    for node, weight in suspicion.items():
        chances = next((chances for kind, chances in _CHANCES.items() if isinstance(node, kind)), 1)
        scores[graph.sites[node]] += weight * chances

    ranked = sorted(scores, key=lambda site: (-round(scores[site], 6), site.line))
    least = _LEAST_SHARE * sum(score**_SHARPNESS for score in scores.values())
    likely = [site for site in ranked if scores[site] ** _SHARPNESS > least] or ranked[:2]
    known = {remark.site for remark in cited}
    new = [site for site in likely if site not in known]
    return tuple(Remark(site, remarks[site]) for site in new[: max(MOST_LINES - len(known), 1)])


def _is_given(graph: Dependences, site: Site, stub: Function | None) -> bool:
    return stub is not None and _code(graph, site) in _code_of(stub)


@functools.lru_cache(maxsize=64)
def _code_of(stub: Function) -> set[tuple[str, str]]:
    graph = Dependences.of(stub)
    return {_code(graph, site) for site in graph.owners}


def _code(graph: Dependences, site: Site) -> tuple[str, str]:
    return graph.owners.get(site, ""), site.text.partition("#")[0].strip()


def _spread(graph: Dependences, leads: Leads) -> Iterator[Lead]:
    """Each piece that is reached, once for each role, by its strongest path: Dijkstra's algorithm."""
    order = itertools.count()  # breaks ties, since nodes cannot be compared
    queue = sorted((-lead.weight, next(order), lead, graph.sites[lead.node]) for lead in leads.starts)
    seen = set()
    while queue:
        _, _, lead, site = heapq.heappop(queue)
        if (lead.node, lead.role) in seen or site in leads.unrun:
            continue
        seen.add((lead.node, lead.role))
        yield lead
        for node, role in graph.edges.get(lead.node, {}).items():
            there = graph.sites.get(node, site)  # a parameter has no line of its own
            if role is Role.GUARD and there in leads.cleared:
                continue
            is_variable = isinstance(lead.node, ast.Name) and isinstance(node, ast.Name | ast.arg)
            if is_variable and lead.role is Role.VALUE and there in leads.settled and there != site:
                continue
            further = Lead(node, max(lead.role, role), lead.weight, lead.remark)
            if is_variable or isinstance(node, ast.stmt):
                further = further._replace(
                    weight=lead.weight * (_PAST_VARIABLE if is_variable else _PAST_GUARD)
                )
            if there != site and (remark := _part(graph, lead.node, node, role, site)):
                further = further._replace(remark=remark)
            heapq.heappush(queue, (-further.weight, next(order), further, there))


def _part(graph: Dependences, user: ast.AST, node: ast.AST, role: Role, site: Site) -> str:
    """What `node` does for `user`, which is at `site`. Empty if they are two lines of one statement."""
    statement = graph.statements[graph.sites[node]][0]
    if isinstance(statement, ast.Return):
        return f"line {site.line} uses this result"
    if isinstance(user, ast.Name):
        return f"line {site.line} takes `{user.id}` from here"
    if isinstance(user, ast.arg):
        return f"line {site.line} gets `{user.arg}` from this call"
    if isinstance(user, ast.FunctionDef):
        return f"this call leads to line {site.line}"
    if role is Role.GUARD and isinstance(user, ast.stmt):
        what = "whether" if isinstance(statement, ast.If) else "how often"
        return f"this decides {what} line {site.line} runs"
    return ""

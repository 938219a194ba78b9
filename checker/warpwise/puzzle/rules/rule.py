"""A rule is a sentence for the task and a measurement for the check, made from the same limit."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from warpwise.diagnostics.findings import Cell, Remark
from warpwise.diagnostics.site import Site
from warpwise.diagnostics.wording import plural
from warpwise.gpu.resources import Resources
from warpwise.puzzle.case import Case
from warpwise.puzzle.definition import Requirement, View
from warpwise.puzzle.host_trial import HostTrial
from warpwise.puzzle.trial import Trial
from warpwise.sim.geometry import block_of
from warpwise.sim.trace import AccessEvent, WarpEvent


@dataclass(frozen=True)
class Limit:
    """A limit that depends on the case, and how the task spells it."""

    text: str
    of: Callable[[Case], int]

    @classmethod
    def given(cls, limit: "int | Limit") -> "Limit":
        return limit if isinstance(limit, Limit) else cls(f"{limit:,}", lambda case: limit)


@dataclass(frozen=True)
class Reading:
    """A measurement, and where to point if it is over its limit. A pass prints those that have a label."""

    label: str
    value: float
    limit: float
    summary: str = ""
    remarks: tuple[Remark, ...] = ()
    threads: tuple[int, ...] = ()
    cell: Cell | None = None

    @property
    def broken(self) -> bool:
        return self.value > self.limit

    def __str__(self) -> str:
        return f"{self.label} {figure(self.value)} (limit {figure(self.limit)})"


@dataclass(frozen=True)
class Rule(Requirement):
    measure: Callable[[Trial], Reading]
    view: View = "flow"  # the picture that shows why it is broken


@dataclass(frozen=True)
class HostRule(Requirement):
    """Over the whole call of a host function."""

    measure: Callable[[HostTrial], Reading]


@dataclass(frozen=True)
class CompilerRule(Requirement):
    """Judged only where the real compiler is installed."""

    measure: Callable[[Trial, Resources], Reading]


Measured = TypeVar("Measured", Rule, HostRule)
KEPT = Reading("", 0, 0)  # this and `breach` are the two readings of a rule that has nothing to count


def breach(summary: str, *remarks: Remark, thread: int | None = None, cell: Cell | None = None) -> Reading:
    return Reading("", 1, 0, summary, remarks, () if thread is None else (thread,), cell)


def only_where(judged: Callable[[Case], bool], rule: Measured) -> Measured:
    """Waives a rule in the other cases, such as a matrix so thin that a good kernel breaks the rule too."""
    return replace(rule, measure=lambda trial: rule.measure(trial) if judged(trial.case) else KEPT)


def together(text: str, summary: str, *rules: Rule) -> Rule:
    """Several rules as one that does not give them away. `summary` has `{}` for how many are broken."""

    def measure(trial: Trial) -> Reading:
        broken = sum(rule.measure(trial).broken for rule in rules)
        return Reading("", broken, 0, summary.format(broken), (trial.at_kernel,))

    return Rule(text, measure)


def figure(value: float) -> str:
    return f"{int(value):,}" if value == int(value) else f"{value:.3g}"


def lines_of(accesses: Iterable[AccessEvent], text: str = "") -> tuple[Remark, ...]:
    """A remark on each line that makes any of these accesses."""
    return tuple(dict.fromkeys(Remark(each.op.site, text) for each in accesses))


def shares(by_site: Counter[Site]) -> tuple[Remark, ...]:
    """A remark on each line that adds to a count, the largest share first."""
    return tuple(Remark(site, f"{count:,} of them here") for site, count in by_site.most_common())


def tally(numbers: Iterable[np.ndarray]) -> np.ndarray:
    """How often each number occurs in these arrays, of which there may be none."""
    return np.bincount(np.concatenate([np.empty(0, int), *numbers]), minlength=1)


def busiest(
    events: Sequence[AccessEvent | WarpEvent], noun: str, per_block: bool = False
) -> tuple[int, int, tuple[Remark, ...]]:
    """The thread or block with most elements moved, how many, and the lines that they are on."""
    if not events:
        return 0, 0, ()
    doers = [block_of(event.threads) if per_block else event.threads for event in events]
    weights = [event.op.count if isinstance(event, AccessEvent) else 1 for event in events]
    totals = np.bincount(np.concatenate(doers), np.repeat(weights, list(map(len, doers))))
    worst = int(totals.argmax())
    by_site: Counter[Site] = Counter()
    for event, who, weight in zip(events, doers, weights, strict=True):
        by_site[event.op.site] += weight * int(np.count_nonzero(who == worst))
    remarks = (Remark(site, f"{plural(count, noun)} here") for site, count in by_site.most_common() if count)
    return worst, int(totals[worst]), tuple(remarks)

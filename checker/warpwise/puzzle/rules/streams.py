"""A rule for a host function, about what its streams let run at the same time."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from warpwise.diagnostics.findings import Remark
from warpwise.puzzle.host_trial import HostTrial
from warpwise.puzzle.rules.rule import HostRule, Reading, breach

if TYPE_CHECKING:
    from warpwise.host.journal import Copy, Launch

Weights = Mapping[Any, int]  # the bytes of each copy, or the writes of each launch


def overlapping(share: float) -> HostRule:
    """Order comes from synchronisation alone: two things *can* overlap if neither waits for the other."""

    def measure(trial: HostTrial) -> Reading:
        journal, worst = trial.journal, 0.0
        for copies in filter(None, (journal.copies("to the device"), journal.copies("to the host"))):
            for summary, weights, failing in _shortcomings(copies, journal.launches):
                worst = max(worst, sum(weights[each] for each in failing) / max(sum(weights.values()), 1))
                if worst > 1 - share:
                    sites = Counter(each.site for each in failing)
                    remarks = [
                        Remark(site, f"this line queues {count:,} of them") for site, count in sites.items()
                    ]
                    return breach(summary, *remarks, *_in_the_default_stream(trial))
        return Reading("share that cannot overlap", worst, 1 - share)

    text = f"Copies overlap kernels: each way, at least {share:.0%} of the bytes are in copies of pinned "
    text += "memory that can run while a kernel does, "
    text += f"and {share:.0%} of the kernels' work can run beside such a copy."
    return HostRule(text, measure)


def _shortcomings(
    copies: Sequence["Copy"], launches: Sequence["Launch"]
) -> Iterator[tuple[str, Weights, list[Any]]]:
    """Each way to fall short, with those that do."""
    way, sizes = copies[0].direction, {copy: len(copy.data) for copy in copies}
    pinned = [copy for copy in copies if copy.is_pinned]
    pageable = [copy for copy in copies if not copy.is_pinned]
    yield f"the copies {way} cannot overlap, since their memory is not pinned", sizes, pageable
    alone = [copy for copy in pinned if not any(map(copy.may_overlap, launches))]
    yield f"too few of the copies {way} can run beside a kernel", sizes, pageable + alone
    writes = {each: sum(map(Counter.total, each.workload.writes.values())) for each in launches}
    unaided = [each for each in launches if not any(map(each.may_overlap, pinned))]
    yield f"too few of the launches can run beside a copy {way}", writes, unaided


def _in_the_default_stream(trial: HostTrial) -> list[Remark]:
    from warpwise.host.ordering import LEGACY

    sites = (each.site for each in trial.journal.operations if each.work.stream == LEGACY)
    return [
        Remark(site, "this is in the default stream, which waits for all") for site in dict.fromkeys(sites)
    ]

"""Rules for a host function, about its launches and what their threads do."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from warpwise.diagnostics.findings import Remark
from warpwise.diagnostics.site import Site
from warpwise.diagnostics.wording import plural
from warpwise.puzzle.case import Case
from warpwise.puzzle.host_trial import HostTrial
from warpwise.puzzle.rules.rule import KEPT, HostRule, Limit, Reading, figure, shares
from warpwise.sim.allocation import Allocation
from warpwise.sim.observers.workload import Deed

if TYPE_CHECKING:
    from warpwise.host.journal import Launch


def launches(limit: int | Limit) -> HostRule:
    most = Limit.given(limit)

    def measure(trial: HostTrial) -> Reading:
        by_site, allowed = Counter(each.site for each in trial.journal.launches), most.of(trial.case)
        summary = f"the function launches {by_site.total():,} times, but the limit is {allowed:,}"
        return Reading("launches", by_site.total(), allowed, summary, shares(by_site))

    return HostRule(f"At most {most.text} launches.", measure)


def rounds_in_a_launch(limit: int | Limit) -> HostRule:
    most = Limit.given(limit)

    def measure(trial: HostTrial) -> Reading:
        deeds: list[tuple[Launch, Deed]] = [(each, "round") for each in trial.journal.launches]
        return _busiest(deeds, "loop round", most.of(trial.case))

    return HostRule(
        f"No long serial loop: in a launch, a thread's loops make at most {most.text} rounds.", measure
    )


def writes_in_a_launch(limit: int) -> HostRule:
    def measure(trial: HostTrial) -> Reading:
        deeds: list[tuple[Launch, Deed]] = [(each, "write") for each in trial.journal.launches]
        return _busiest(deeds, "global write", limit)

    return HostRule(f"No thread has more than {limit} elements: that is the most that it may write.", measure)


def shared_evenly(limit: Limit) -> HostRule:
    def measure(trial: HostTrial) -> Reading:
        deeds: list[tuple[Launch, Deed]]
        deeds = [(each, array) for each in trial.journal.launches for array in each.arrays]
        return _busiest(deeds, "read", limit.of(trial.case))

    text = f"The work is shared evenly: in a launch, no thread reads more of one array than {limit.text}."
    return HostRule(text, measure)


def coalesced_reads(of: str, limit: Limit) -> HostRule:
    def measure(trial: HostTrial) -> Reading:
        sectors = sum((each.workload.sectors[array] for each, array in _readers(trial, of)), Counter[Site]())
        allowed = limit.of(trial.case)
        summary = f"the reads of `{of}` move {sectors.total():,} sectors, but the limit is {allowed:,}"
        return Reading(f"sectors of {of}", sectors.total(), allowed, summary, shares(sectors))

    return HostRule(f"The reads of `{of}` are coalesced: they move at most {limit.text} sectors.", measure)


def reads_per_unit(limit: float, unit: str, count: Callable[[Case], int]) -> HostRule:
    """`count` gives a case's units of work, or 0 if it is too small to be judged."""

    def measure(trial: HostTrial) -> Reading:
        if not (units := count(trial.case)):
            return KEPT
        tallies = (tally for each in trial.journal.launches for tally in each.workload.reads.values())
        reads = sum(tallies, Counter[Site]())
        ratio = reads.total() / units
        summary = f"the kernels make {figure(ratio)} global reads for each {unit}, but the limit is {limit}"
        return Reading(f"global reads per {unit}", ratio, limit, summary, shares(reads))

    return HostRule(f"The kernels make at most {limit} reads of global memory for each {unit}.", measure)


def _readers(trial: HostTrial, name: str) -> Iterator[tuple["Launch", Allocation]]:
    """Each launch that is given a device array to which that input has been copied."""
    holders = {copy.array for copy in trial.journal.copies("to the device") if trial.input_in(copy) == name}
    for launch in trial.journal.launches:
        yield from ((launch, allocation) for allocation, array in launch.arrays.items() if array in holders)


def _busiest(deeds: list[tuple["Launch", Deed]], noun: str, limit: int) -> Reading:
    if not deeds:
        return KEPT
    launch, deed = max(deeds, key=lambda pair: pair[0].workload.peaks[pair[1]].total)
    peak = launch.workload.peaks[deed]
    of = f" of `{deed.name}`" if isinstance(deed, Allocation) else ""
    who = f"in launch {launch.number}, {launch.geometry.thread_name(peak.thread)}"
    summary = f"{who} makes {plural(peak.total, noun)}{of}, but the limit is {limit:,}"
    remarks = *shares(peak.by_site), Remark(launch.site, str(launch.geometry))
    return Reading(f"{noun}s per thread", peak.total, limit, summary, remarks)

"""Profiles each way of a lesson's comparison, and words its limit as that chapter would."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from warpwise.course.comparisons import Arrays, Call, Comparison, Count, Way, find_comparison
from warpwise.course.records import speed_record
from warpwise.diagnostics.errors import BadOption
from warpwise.diagnostics.findings import Fault
from warpwise.diagnostics.site import Site, SourceError
from warpwise.diagnostics.wording import plural
from warpwise.hardware import H100_MULTIPROCESSORS, SECTOR
from warpwise.judge.answer import capture_answer, latest_verdict
from warpwise.profiler.report import Limit, Report
from warpwise.profiler.units import many, size
from warpwise.source.function import capture
from warpwise.tools.estimates import report_for
from warpwise.viz.views.speed import Race, Row

YOURS = "your answer"
NOT_SHOWN = "(not shown)"
_ROUGH = "These estimates are rough ones, since without the CUDA compiler the machine code is only guessed."

_WORDS: dict[Limit, dict[int, str]] = {  # by the first chapter that may use them
    "memory bandwidth": {1: "the speed of global memory", 2: "DRAM's bandwidth"},
    "L2 traffic": {1: "trips to global memory", 2: "the L2 cache's bandwidth"},
    "L1 traffic": {1: "trips to memory", 2: "the bandwidth of shared memory and L1"},
    "bank conflicts": {1: "trips to memory", 2: "the bandwidth of shared memory and L1", 4: "bank conflicts"},
    "contended atomics": {1: "threads that take turns", 3: "atomics that take turns"},
    "instruction issue": {1: "arithmetic, on indices as well as data", 3: "issuing instructions"},
    "float64": {1: "arithmetic in float64"},
    "tensor cores": {1: "arithmetic", 6: "the tensor cores"},
    "latency": {
        1: "waiting for memory, with too few threads",
        2: "latency: too little to do while waiting",
    },
    "too few blocks": {1: "too few blocks to keep the SMs busy"},
    "launch overhead": {1: "the time that it takes to start blocks"},
}

_reports: dict[str, Report] = {}  # by a call's digest. A cell is often run again, with an answer added.


@dataclass(frozen=True)
class Profiled:
    """One way."""

    label: str
    reports: Sequence[Report]  # one for each launch

    @property
    def seconds(self) -> float:
        return sum(report.seconds for report in self.reports)

    @property
    def longest(self) -> Report:
        return max(self.reports, key=lambda report: report.seconds)

    def total(self, count: str) -> float:
        return sum(line.counts[count] for report in self.reports for line in report.lines)

    def limit_in_words(self, chapter: int) -> str:
        words = _WORDS[self.longest.limit]
        return words[max(first for first in words if first <= chapter)]


def _busy_sms(way: Profiled) -> str:
    busy = min(way.longest.occupancy.geometry.blocks, H100_MULTIPROCESSORS)
    return f"{busy} of the {H100_MULTIPROCESSORS} SMs at work"


_COUNTS: dict[Count, Callable[[Profiled], str]] = {
    "SMs": _busy_sms,
    "threads": lambda way: plural(way.longest.occupancy.geometry.threads, "thread"),
    "occupancy": lambda way: f"occupancy {way.longest.occupancy.share:.0%}",
    "instructions": lambda way: f"{many(way.total('instructions'))} instructions",
    "global bytes": lambda way: f"{size(SECTOR * way.total('sectors'))} asked of global memory",
    "L2 bytes": lambda way: f"{size(SECTOR * way.total('l2_sectors'))} to and from the L2 cache",
    "DRAM bytes": lambda way: f"{size(way.total('dram_bytes'))} to and from DRAM",
    "sectors": lambda way: f"{many(way.total('sectors'))} sectors",
    "conflicts": lambda way: f"{many(way.total('conflicts'))} bank conflicts",
}


def race_of(name: str, kernel: object = None) -> tuple[Race, list[Report]]:
    """What there is to draw, and the profiles behind it."""
    comparison = find_comparison(name)
    if kernel is not None:
        _require_an_answer(name, comparison, kernel)
    arrays = comparison.blank_arrays()  # One set serves all, since in a browser they take real memory.
    ways = [profiled(way, arrays) for way in comparison.ways]
    notes = [" ".join(comparison.blind_spot.split())]
    if kernel is not None:
        answer, note = profiled_answer(comparison, kernel, arrays)
        ways += [answer] if answer else []
        notes.insert(0, note)
    reports = [report for way in ways for report in way.reports]
    if any(report.not_compiled for report in reports):
        notes.append(_ROUGH)
    record = speed_record().get(name)
    rows = [
        Row(
            way.label,
            way.seconds,
            record.seconds.get(way.label) if record else None,
            way.longest.limit,
            way.limit_in_words(comparison.chapter),
            ", ".join(_COUNTS[count](way) for count in comparison.counts),
        )
        for way in ways
    ]
    card = record.card if record else None
    return Race(comparison.work, rows, card, [note for note in notes if note]), reports


def _require_an_answer(name: str, comparison: Comparison, kernel: object) -> None:
    if not comparison.entry:
        raise BadOption(f"the comparison {name!r} belongs to no puzzle, so it takes no kernel")
    try:
        capture(kernel)
    except SourceError as error:
        advice = f'Give it your answer, as in `compare_speed("{name}", {comparison.entry.kernel_name})`.'
        raise BadOption(f"{error}. {advice}") from None


def profiled(way: Way, arrays: Arrays) -> Profiled:
    reports = [_report(call, arrays) for call in way.calls]
    return Profiled(way.label, [*map(_without_source, reports)] if way.secret else reports)


def profiled_answer(comparison: Comparison, kernel: object, arrays: Arrays) -> tuple[Profiled | None, str]:
    """Launched as the last way is, with a note for the student. A wrong answer may well be the fastest."""
    entry = comparison.entry
    assert entry
    verdict = latest_verdict(entry, kernel)
    check = f"`check({entry.number}, {entry.kernel_name})`"
    if verdict.unsolved:
        return None, f"Your answer has no bar yet: {entry.title} is unsolved."
    if any(finding.kind != "rule" for finding in verdict.findings):
        return None, f"Your answer gets a bar once its results are right. {check} says what is wrong."
    (call,) = comparison.ways[-1].calls
    try:
        report = report_for(replace(call, kernel=capture_answer(entry, kernel)).job(arrays))
    except Fault as fault:
        return None, f"Your answer cannot run at this size: {fault.finding.summary}."
    if report.warnings:
        return None, f"Your answer has no bar, since its estimate cannot be trusted: {report.warnings[0]}"
    note = "" if verdict.passed else f"Your answer is right, but breaks a rule. {check} says which."
    return Profiled(YOURS, [report]), note


def _report(call: Call, arrays: Arrays) -> Report:
    digest = call.digest(arrays)
    if digest not in _reports:
        _reports[digest] = report_for(call.job(arrays))
    return _reports[digest]


def _without_source(report: Report) -> Report:
    def hidden(site: Site) -> Site:
        return Site(site.file, site.line, NOT_SHOWN)

    lines = tuple(replace(line, site=hidden(line.site)) for line in report.lines)
    return replace(report, lines=lines, shortened_loops=tuple(map(hidden, report.shortened_loops)))

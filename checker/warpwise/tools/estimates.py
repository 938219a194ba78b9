"""Profiles a puzzle's answer: at its benchmark's full size if it has one, and else on its largest case."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from warpwise.course import stubs
from warpwise.course.catalog import Entry
from warpwise.diagnostics.findings import Fault
from warpwise.diagnostics.terminal import warn
from warpwise.gpu.job import Job
from warpwise.judge.verdict import Verdict
from warpwise.profiler.profiling import report_on
from warpwise.profiler.report import Report
from warpwise.profiler.units import duration
from warpwise.puzzle import Case, Puzzle
from warpwise.puzzle.host_trial import HostTrial
from warpwise.puzzle.trial import Trial
from warpwise.source.function import Function, fingerprint
from warpwise.tools.program_estimates import ProgramEstimate
from warpwise.tools.timing import benchmarks_of, job_for


@dataclass(frozen=True)
class Estimate:
    work: str  # the launch, in words
    report: Report
    solution: Report | ProgramEstimate | None = None  # for the same work, if the puzzle is timed
    program: ProgramEstimate | None = None  # for a host function, of whose kernels `report` is on the longest
    is_full_size: bool = False

    @property
    def seconds(self) -> float:
        return (self.program or self.report).seconds

    def as_json(self) -> dict[str, Any]:
        return self.report.as_json() | ({"program": self.program.as_json()} if self.program else {})

    def comparison(self) -> str:
        if self.solution is None:
            size = "at full size" if self.is_full_size else "for the puzzle's largest case"
            return f"That is {size}: {self.work}."
        ours, theirs = duration(self.seconds), duration(self.solution.seconds)
        return f"That is at full size: {self.work}. Your estimate is {ours}, and the solution's {theirs}."


def estimate_for(verdict: Verdict, load: Callable[[], Function]) -> Estimate | None:
    """If there is none, it says why on standard error. A profile never changes a verdict.

    An answer that only breaks a rule is right, and often slow, so it gets one too.
    """
    if not verdict.trial or any(finding.kind != "rule" for finding in verdict.findings):
        warn(f"{verdict.title} gets a profile once its results are right")
        return None
    try:
        return _estimate(verdict.entry, verdict.trial.puzzle, load())
    except Fault as fault:
        warn(f"{verdict.title} cannot be profiled: {fault.finding.summary}")
        return None


def _estimate(entry: Entry | None, puzzle: Puzzle, kernel: Function) -> Estimate:
    if puzzle.host_function:
        return of_program(puzzle, kernel)
    if entry and benchmarks_of(entry):
        return at_full_size(entry, 0, kernel)
    case = _largest_case(puzzle)
    trial = Trial(puzzle, case, kernel)
    job = Job(trial.kernel, case.geometry, trial.fresh_arguments(), case.shared_bytes)
    return Estimate(case.describe(), report_for(job, is_a_small_case=True))


def _largest_case(puzzle: Puzzle) -> Case:
    cases = puzzle.make_cases(puzzle.cases, np.random.default_rng(0))
    return max(
        cases, key=lambda each: (sum(array.nbytes for array in each.arrays.values()), each.geometry.threads)
    )


def of_program(puzzle: Puzzle, function: Function, solution: Function | None = None) -> Estimate:
    """A launch's arguments come from the launches before it, so all are run, and the case must be small."""
    case = _largest_case(puzzle)
    ours, *theirs = (
        ProgramEstimate.of(HostTrial(puzzle, case, each)) for each in (function, solution) if each
    )
    return Estimate(case.describe(), ours.launches[0].report, next(iter(theirs), None), ours)


def at_full_size(entry: Entry, number: int, kernel: Function, with_solution: bool = True) -> Estimate:
    """For one of the puzzle's benchmarks."""
    benchmark = benchmarks_of(entry)[number]
    case = benchmark.case(np.random.default_rng(0))
    ours = job_for(entry, benchmark, case, kernel, fill=0)
    report = report_for(ours)
    if not (with_solution and entry.has_solution):
        return Estimate(benchmark.work, report, is_full_size=True)
    solution = stubs.solution(entry).specialise(case.constants)
    is_same = fingerprint(solution) == fingerprint(ours.kernel)
    return Estimate(benchmark.work, report, report if is_same else report_for(replace(ours, kernel=solution)))


def report_for(job: Job, is_a_small_case: bool = False) -> Report:
    return report_on(
        job.kernel,
        job.geometry,
        job.arguments,
        job.shared_bytes,
        job.fill_card,
        is_a_small_case=is_a_small_case,
    )

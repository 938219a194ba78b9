"""`warpwise bench`."""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from warpwise.cli.options import PICTURES, Puzzles, Solution, require_writable, save
from warpwise.course import stubs
from warpwise.course.catalog import Entry, entries, find
from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.findings import Fault
from warpwise.diagnostics.terminal import emit
from warpwise.diagnostics.text import paragraph
from warpwise.gpu import machine
from warpwise.gpu.launcher import WORKER
from warpwise.judge.answer import Answer
from warpwise.profiler.text import error_of
from warpwise.profiler.units import duration
from warpwise.tools.timing import (
    SECONDS,
    Score,
    TimeFunction,
    TimeKernel,
    Timing,
    aligned,
    benchmarks_of,
    figures,
    table,
)
from warpwise.workspace import answers

if TYPE_CHECKING:
    from warpwise.tools.estimates import Estimate

Json = Annotated[Path | None, typer.Option("--json", metavar="FILE", help="Save the figures as JSON.")]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Save a roofline: .png, .svg or .pdf.")]


def bench(puzzles: Puzzles = None, solution: Solution = False, saved: Json = None, plot: Plot = None) -> None:
    """Check your kernels, then time them at full size beside a library.

    Without a GPU, it estimates their times beside the solutions'. With no PUZZLE, all that you have begun.
    """
    timed = [entry for entry in entries() if benchmarks_of(entry)]
    chosen = list(dict.fromkeys(map(find, puzzles))) if puzzles else timed
    if untimed := [entry.title for entry in chosen if entry not in timed]:
        raise CourseError(f"{untimed[0]} is graded by its counts alone. These are timed: {_numbers(timed)}")
    if saved:
        require_writable(saved, ".json")
    if plot:
        require_writable(plot, *PICTURES)
    scores: list[Score] = []
    estimates: list[tuple[Entry, Estimate]] = []
    reasons: set[str] = set()  # why those were not timed
    failed = begun = False
    for entry in chosen:
        for answer in answers.chosen([entry], None, solution):
            _progress(f"checking {entry.title}")
            verdict = answer.check()
            if verdict.unsolved and not puzzles:
                continue
            begun = True
            if not verdict.passed:
                verdict.display()
                failed = True
            elif not verdict.stages["gpu"].ran:
                count = 1 if entry.puzzle.host_function else len(benchmarks_of(entry))
                found = (_estimate(answer, number, True) for number in range(count))
                estimates += [(entry, each) for each in found if each]
                reasons.add(verdict.stages["gpu"].detail)
            else:
                scores += _time(answer)
    if not begun:
        emit(f"You have not begun any of the puzzles that are timed: {_numbers(chosen)}. Try --solution.")
    if estimates:
        _show_estimates(estimates, reasons)
    right = [(entry, benchmark, timing) for entry, benchmark, timing in scores if not timing.wrong]
    if right:
        _report(right, saved, plot)
    elif saved or plot:
        emit("Nothing was timed, so nothing was saved.")
    raise typer.Exit(1 if failed or len(right) < len(scores) else 0)


def _numbers(chosen: list[Entry]) -> str:
    return ", ".join(str(entry.number) for entry in chosen)


def _progress(text: str) -> None:
    print(f"… {text}", file=sys.stderr, flush=True)


def _estimate(answer: Answer, number: int, with_solution: bool) -> "Estimate | None":
    from warpwise.tools.estimates import at_full_size, of_program  # which imports all of the profiler

    entry = answer.entry
    launch = (
        entry.title if entry.puzzle.host_function else f"{entry.title} on {benchmarks_of(entry)[number].work}"
    )
    _progress(f"estimating {launch}")
    try:
        if entry.puzzle.host_function:
            return of_program(
                entry.puzzle, answer.load(), stubs.solution(entry) if entry.has_solution else None
            )
        return at_full_size(answer.entry, number, answer.load(), with_solution)
    except Fault as fault:
        emit(f"{launch} has no estimate: {fault.finding.summary}")
        return None


def _show_estimates(estimates: list[tuple[Entry, "Estimate"]], reasons: set[str]) -> None:
    rows = [["Puzzle", "Work", "Estimate", "The solution's", "Limited by"]]
    for entry, estimate in estimates:
        times = duration(estimate.seconds), duration(estimate.solution.seconds) if estimate.solution else ""
        rows.append([entry.title, estimate.work, *times, estimate.report.limit])
    entry, first = estimates[0]
    untimed = f"These pass, but cannot be timed. GPU: {'; '.join(sorted(reasons))}."
    more = f"To see why, and on which lines: `warpwise check {entry.number} --profile`."
    rough = f"They are rough: {first.report.not_compiled}. " if first.report.not_compiled else ""
    emit(aligned(rows) + "\n")
    emit(paragraph(f"{untimed} The estimates are for an H100. {rough}{error_of(first.report)} {more}"))


def _time(answer: Answer) -> Iterator[Score]:
    entry = answer.entry
    for number, benchmark in enumerate(benchmarks_of(entry)):
        _progress(f"timing {entry.title} on {benchmark.work}")
        try:
            task = TimeFunction if entry.puzzle.host_function else TimeKernel
            timing, _ = WORKER.run(task.of(entry, number, answer.load()), SECONDS)
        except machine.DoesNotFit as problem:
            emit(f"{entry.title} on {benchmark.work} was not run: {problem}")
            continue
        except Fault as fault:
            timing = Timing(0, {}, fault.finding.summary)
        if timing.wrong and benchmark.beyond_the_task:
            emit(f"{entry.title} is not timed on {benchmark.work}, which is beyond its task: {timing.wrong}")
            continue
        if timing.wrong:
            emit(f"✗ {entry.title} on {benchmark.work}: {timing.wrong}")
        elif not entry.puzzle.host_function and (estimate := _estimate(answer, number, with_solution=False)):
            timing = replace(timing, estimate=estimate.report.seconds)
        yield entry, benchmark, timing


def _report(scores: list[Score], saved: Path | None, plot: Path | None) -> None:
    from warpwise.gpu.ceilings import MeasureCeilings

    _progress("measuring the card's ceilings")
    ceilings, _ = WORKER.run(MeasureCeilings(), SECONDS)
    card = machine.require_card().name
    results = figures(card, ceilings.bytes_per_second, ceilings.flops_per_second, scores)
    emit(table(results))
    if saved:
        text = json.dumps(results, indent=1, ensure_ascii=False) + "\n"
        save(saved, lambda path: path.write_text(text, encoding="utf-8"))
        emit(f"Wrote {saved}")
    if plot:
        from warpwise.viz.notebook import rendered
        from warpwise.viz.views.roofline import draw_roofline

        save(plot, rendered(draw_roofline(results)).savefig)
        emit(f"Wrote {plot}")

"""Finds a student's answers in their copy of the course. Nothing here writes to them."""

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from warpwise.course import stubs
from warpwise.course.catalog import Entry
from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.site import SourceError
from warpwise.diagnostics.terminal import is_watched
from warpwise.judge.answer import Answer, taken_from
from warpwise.judge.checking import Through, solution_fails
from warpwise.judge.verdict import Verdict
from warpwise.source.files import MissingKernel, open_file
from warpwise.source.reading import UnreadableFile
from warpwise.workspace import progress
from warpwise.workspace.folder import workspace


def chosen(puzzles: Sequence[Entry], file: Path | None, solution: bool) -> Iterator[Answer]:
    """What a command is to work on: the solutions, the file, or else whatever the student has written."""
    if solution and file:
        raise CourseError("give either a file or --solution, not both")
    if solution:
        yield from map(reference, puzzles)
    elif file:
        yield from in_file(puzzles, file)
    else:
        for entry in puzzles:
            yield from attempts(entry) or [untouched(entry)]


def check_and_record(answer: Answer, through: Through, quietly: bool = False) -> Verdict:
    """For the student's own checks, which count towards their progress."""
    verdict = answer.check(through, shows_progress=is_watched() and not quietly, compiles_ahead=True)
    if answer.source:
        progress.record(verdict, Path(answer.source))
    return verdict


def in_file(puzzles: Sequence[Entry], path: Path) -> list[Answer]:
    """The file is opened once for all of them."""
    file = functools.cache(lambda: open_file(path, [entry.kernel_name for entry in puzzles]))
    return [taken_from(entry, file, str(path)) for entry in puzzles]


def reference(entry: Entry) -> Answer:
    return Answer(entry, lambda: stubs.solution(entry))


def prove(entry: Entry, through: Through) -> Verdict:
    """Raises unless the solution passes, since nobody's answer can be judged by a harness that fails it."""
    verdict = reference(entry).check(through)
    if not verdict.passed:
        raise solution_fails(entry, verdict)
    return verdict


def untouched(entry: Entry) -> Answer:
    return Answer(entry, lambda: stubs.stub(entry))


def places(entry: Entry) -> list[Path]:
    """The chapter's notebook and `kernel.py`, as paths from the current folder, if that is on their drive."""
    root = workspace()
    paths = root / "book" / f"{entry.chapter}.ipynb", root / "puzzles" / entry.slug / "kernel.py"
    return [Path(os.path.relpath(path)) if path.drive == Path.cwd().drive else path for path in paths]


def attempts(entry: Entry) -> list[Answer]:
    """The chapter's notebook and `kernel.py`, each if it differs from the stub.

    One that cannot be read comes last. Checking it raises `UnreadableFile`.
    """
    found, unreadable = [], []
    for path in filter(Path.exists, places(entry)):
        (answer,) = in_file([entry], path)
        try:
            if not answer.is_stub():
                found.append(answer)
        except UnreadableFile:
            unreadable.append(answer)
        except SourceError as error:  # checking the answer reports it
            is_removed = isinstance(error, MissingKernel) and not error.has_trace
            if not (is_removed and path.suffix == ".ipynb"):
                found.append(answer)
    return found + unreadable

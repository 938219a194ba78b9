"""`warpwise list`, `hint` and `solution`."""

import itertools
from typing import Annotated

import typer

import warpwise
from warpwise.course.catalog import course_root, entries
from warpwise.course.chapters import tracks
from warpwise.diagnostics.terminal import emit
from warpwise.diagnostics.text import paragraph
from warpwise.workspace import progress
from warpwise.workspace.folder import workspace

_MARKS = {"solved": "✓", "started": "✗", "": " "}


def list_puzzles() -> None:
    """List the puzzles, and which of them you have solved."""
    statuses = progress.read(workspace())
    for chapter, members in itertools.groupby(entries(), lambda entry: entry.chapter or "_unplaced"):
        number, _, title = chapter.partition("_")
        emit(f"{number} {title.replace('_', ' ').capitalize()}")
        for entry in members:
            status = statuses.get(entry.name, "")
            emit(f"  {_MARKS[status]} {entry.title:24}{status}".rstrip())
    if ways := tracks(course_root()):
        emit(f"\n{paragraph(ways)}")
    solved = [entry for entry in entries() if statuses.get(entry.name) == "solved"]
    emit(f"\n{len(solved)} of {len(entries())} solved")
    if not statuses:
        emit("Each check records your progress. If you have answers already, run `warpwise check --all`.")
    elif upcoming := progress.next_unsolved(statuses):
        emit(f"Next: {upcoming.title}")


def hint(puzzle: str, n: Annotated[int, typer.Argument(min=1, help="How many hints to show.")] = 1) -> None:
    """Show a puzzle's first N hints."""
    warpwise.hint(puzzle, n)


def solution(puzzle: str) -> None:
    """Show a puzzle's solution, and why it works."""
    warpwise.solution(puzzle)

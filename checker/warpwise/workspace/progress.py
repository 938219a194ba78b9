"""Which puzzles a student has started and solved. Checks write it, in a notebook or a terminal alike."""

import os
from datetime import UTC, datetime
from pathlib import Path

from warpwise.course import stubs
from warpwise.course.catalog import Entry, course_root, entries
from warpwise.course.chapters import without_puzzles
from warpwise.diagnostics.errors import NewerFormat
from warpwise.diagnostics.terminal import warn
from warpwise.judge.verdict import Verdict
from warpwise.source.function import fingerprint
from warpwise.workspace.folder import copy_around
from warpwise.workspace.state import StateFile

OFF = "WARPWISE_NO_PROGRESS"  # the environment variable that stops checks from recording anything
_REMEDY = "`warpwise check --all` works out your progress again from your answers."
# Some network file systems have no locks, and a bare server may lack the package for them.
_CANNOT_WRITE = (NewerFormat, OSError, NotImplementedError, ImportError)
FILE = StateFile("progress.json", "puzzles", lambda value: value["status"] in ("started", "solved"), _REMEDY)


def read(root: Path) -> dict[str, str]:
    """The status of each puzzle that has one, by name."""
    try:
        return {name: value["status"] for name, value in FILE.read(root).items()}
    except (NewerFormat, OSError) as problem:
        warn(f"your progress cannot be shown: {problem}")
        return {}


def record(verdict: Verdict, place: Path) -> None:
    """In the copy of the course that holds the answer's `place`. Trouble with that only earns a warning."""
    entry = verdict.entry
    if entry is None or os.environ.get(OFF) or _is_welcome(place) or not is_attempt(entry, verdict):
        return
    status = "solved" if verdict.passed else "started"
    try:
        root = copy_around(place)
        if root is None or place.resolve().is_relative_to(root / "solutions"):
            return
        with FILE.editing(root) as puzzles:
            known = puzzles.setdefault(entry.name, {})
            if known.get("status") not in (status, "solved"):  # a solved puzzle stays so until it is reset
                known.update(status=status, time=datetime.now(UTC).isoformat(timespec="seconds"))
    except _CANNOT_WRITE as problem:
        warn(f"your progress was not saved: {problem}")


def forget(root: Path, entry: Entry) -> None:
    try:
        with FILE.editing(root) as puzzles:
            puzzles.pop(entry.name, None)
    except _CANNOT_WRITE as problem:
        warn(f"your progress was not changed: {problem}")


def next_unsolved(statuses: dict[str, str], after: int = 0) -> Entry | None:
    """The first above that number, or failing that, the first that was skipped."""
    unsolved = [entry for entry in entries() if statuses.get(entry.name) != "solved"]
    later = [entry for entry in unsolved if entry.number > after]
    return next(iter(later or unsolved), None)


def _is_welcome(place: Path) -> bool:
    """A lesson that sets no puzzle may still check one, as an example."""
    return place.suffix == ".ipynb" and place.stem in without_puzzles(course_root())


def is_attempt(entry: Entry, verdict: Verdict) -> bool:
    """Running a fresh notebook starts nothing, though a repair puzzle's starter fails with a real fault."""
    if entry.puzzle.starter_finding and verdict.trial:
        starter = stubs.stub(entry).specialise(verdict.trial.case.constants)
        return fingerprint(verdict.trial.kernel) != fingerprint(starter)
    return not verdict.unsolved

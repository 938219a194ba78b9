"""What was handed in, and the marks that it can get."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from warpwise.course.catalog import Entry, course_root, entries, without_puzzles
from warpwise.diagnostics.errors import CourseError
from warpwise.source.reading import MAX_BYTES
from warpwise.workspace.folder import is_copy

Stopped = Literal["timeout", "out-of-memory", "crashed"]
Status = Literal["passed", "checker-error", "failed", Stopped, "unreadable", "unsolved", "missing"]
STATUSES = get_args(Status)  # where several files answer a puzzle, the earliest of these counts

_LITTER = re.compile(r"\..*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|.*\.backup\d+\.\w+")


@dataclass(frozen=True)
class Mark:
    status: Status
    message: str = ""
    file: str | None = None
    verdict: dict[str, Any] | None = None  # as `warpwise check --json` gives it, if the check came to an end


@dataclass
class Submission:
    path: Path
    marks: dict[int, Mark] = field(default_factory=dict)  # the best so far, by the puzzle's number

    @property
    def score(self) -> int:
        return [mark.status for mark in self.marks.values()].count("passed")

    def add(self, puzzle: int, mark: Mark) -> None:
        both = self.marks.get(puzzle, mark), mark
        self.marks[puzzle] = min(both, key=lambda each: STATUSES.index(each.status))

    def mark(self, entry: Entry) -> Mark:
        return self.marks.get(entry.number, Mark("missing", f"no file defines `{entry.kernel_name}`"))


def submissions_in(folder: Path, but: Collection[Path] = ()) -> list[Submission]:
    """Each file and folder is one. A file of the wrong kind is kept, so that its owner is not overlooked."""
    try:
        folder = folder.resolve()
        paths = [path for path in sorted(folder.iterdir()) if not _LITTER.fullmatch(path.name)]
    except OSError as error:
        raise CourseError(f"cannot read the folder {folder}: {error.strerror}") from None
    if is_copy(folder):
        raise CourseError(f"{folder} is one copy of the course: name the folder that holds all the copies")
    found = [Submission(path) for path in paths if path not in but]
    if not found:
        raise CourseError(f"there are no submissions in {folder}")
    return found


def files_of(submission: Path) -> Iterator[Path]:
    """Those that may hold answers. The solutions and the welcome's example are not the student's."""
    if not submission.is_dir():
        yield submission
        return
    not_answers = {f"{name}.ipynb" for name in without_puzzles(course_root())}
    not_answers |= {"harness.py", "starter.py"}
    for parent, folders, files in os.walk(submission):
        if "pyvenv.cfg" in files or "conda-meta" in folders:  # a Python environment
            folders.clear()
            continue
        # Some hand in a copy of the course less its book, or less its puzzles.
        if {"book", "puzzles"} & set(folders):
            folders[:] = set(folders) - {"solutions", "checker", "tests", "benchmarks"}
        folders[:] = sorted(name for name in folders if not _LITTER.fullmatch(name))
        for name in sorted(files):
            is_source = Path(name).suffix.lower() in MAX_BYTES  # whose keys are the suffixes that can be read
            if is_source and name not in not_answers and not _LITTER.fullmatch(name):
                yield Path(parent, name)


def meant_for(file: Path, puzzles: Sequence[Entry]) -> list[Entry]:
    """Which puzzles a file that cannot be read should have answered, going by its name."""
    named = [entry for entry in entries() if {entry.slug, entry.chapter} & {file.stem, file.parent.name}]
    return [entry for entry in puzzles if entry in named or not named]

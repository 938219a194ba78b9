"""What a student has handed in, and the marks that it can get."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from warpwise.course.catalog import Entry
from warpwise.grading.platforms import Student

Stopped = Literal["timeout", "out-of-memory", "crashed"]
Status = Literal["passed", "checker-error", "failed", Stopped, "unreadable", "unsolved", "missing"]
STATUSES = get_args(Status)  # where several files answer a puzzle, the earliest of these counts
NOT_THE_STUDENTS_FAULT = (
    "The check itself went wrong, which says nothing about your answer. Tell your instructor."
)
NO_ATTEMPT = ("unreadable", "unsolved", "missing")


@dataclass(frozen=True)
class HandedIn:
    """A file that may hold answers."""

    path: Path  # where it lies now, which may be in a temporary folder
    name: str  # where it lies in the download
    problem: str | None = None  # why it cannot be read, if that is known already
    is_alone: bool = False  # The files beside it are other students'.
    version: tuple[str, int] | None = None  # the name that it was uploaded under, and when

    def replaces(self, other: "HandedIn") -> bool:
        if not (self.version and other.version):
            return False
        return self.version[0] == other.version[0] and self.version[1] > other.version[1]


@dataclass(frozen=True)
class Mark:
    status: Status
    message: str = ""
    file: str | None = None
    verdict: dict[str, Any] | None = None  # as `warpwise check --json` gives it, if the check came to an end
    text: str = ""  # as `warpwise check` prints it
    broken_rule: str | None = None  # if the results are right
    is_on_a_hidden_case: bool = False

    @property
    def rank(self) -> tuple[int, bool]:
        return STATUSES.index(self.status), self.broken_rule is None

    @property
    def finding(self) -> str:
        """The kind of the first, or else the status."""
        findings = self.verdict["findings"] if self.verdict else []
        return findings[0]["kind"] if findings else self.status


@dataclass
class Submission:
    student: Student
    files: list[HandedIn] = field(default_factory=list)
    is_late: bool | None = None  # None if the platform does not say
    notes: list[str] = field(default_factory=list)  # for the instructor
    marks: dict[int, list[Mark]] = field(default_factory=dict)  # one for each file, by the puzzle's number

    @property
    def name(self) -> str:
        return self.student.submission

    def add(self, puzzle: int, mark: Mark) -> None:
        self.marks.setdefault(puzzle, []).append(mark)

    def mark(self, entry: Entry) -> Mark:
        """The best, of those that no later upload has replaced."""
        current = [each for each in self.marks.get(entry.number, []) if not self.replacement(entry, each)]
        missing = Mark("missing", f"no file defines `{entry.kernel_name}`")
        return min(current, key=lambda each: each.rank, default=missing)

    def replacement(self, entry: Entry, mark: Mark) -> Mark | None:
        """The mark of a later upload of the same file, if that attempts the puzzle too."""
        files: dict[str | None, HandedIn] = {file.name: file for file in self.files if file.version}
        attempts = (each for each in self.marks[entry.number] if each.status not in NO_ATTEMPT)
        for other in attempts if mark.file in files else ():
            if other.file in files and files[other.file].replaces(files[mark.file]):
                return other
        return None

    def unreadable(self) -> list[str]:
        """The messages about files that could not be read, and that another file's mark has hidden."""
        hidden = {
            mark.message
            for each in self.marks.values()
            for mark in each
            if mark.status == "unreadable" and min(other.rank for other in each) < mark.rank
        }
        return sorted(hidden)

    def note_replacements(self, entry: Entry) -> None:
        """Where a resubmission has cost a pass, the instructor may want to look."""
        for mark in self.marks.get(entry.number, []):
            later = self.replacement(entry, mark)
            if later and mark.status == "passed" and self.mark(entry).status != "passed":
                self.notes.append(f"{entry.title} passes in {mark.file}, but the later {later.file} counts")

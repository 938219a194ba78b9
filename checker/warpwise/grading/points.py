"""What each puzzle is worth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from warpwise.course.catalog import Entry, UnknownPuzzle, course_root, find_all
from warpwise.course.settings import FILE, settings_of
from warpwise.diagnostics.errors import CourseError
from warpwise.grading.submissions import Mark, Submission


@dataclass(frozen=True)
class Scheme:
    worth: dict[Entry, float]  # of each puzzle that is graded, in order
    part_marks: float = 0  # the share of that for a right result that breaks a rule

    @property
    def puzzles(self) -> list[Entry]:
        return list(self.worth)

    @property
    def out_of(self) -> float:
        return _tidy(sum(self.worth.values()))

    @property
    def only_counts_passes(self) -> bool:
        return not self.part_marks and set(self.worth.values()) == {1}

    def points(self, entry: Entry, mark: Mark) -> float:
        if mark.status == "passed":
            return _tidy(self.worth[entry])
        return _tidy(self.worth[entry] * self.part_marks) if mark.broken_rule else 0

    def total(self, submission: Submission) -> float:
        return _tidy(sum(self.points(entry, submission.mark(entry)) for entry in self.worth))

    def passes(self, submission: Submission) -> int:
        return sum(submission.mark(entry).status == "passed" for entry in self.worth)


def scheme_for(puzzles: Sequence[Entry], points: Sequence[str], part_marks: float | None) -> Scheme:
    """The course's settings, overridden by the options. Each of `points` is like `9-12=2.5`."""
    settings = settings_of(course_root())
    given = [(names, value, f"[points] in {FILE}") for names, value in settings.points.items()]
    given += [(*option.rpartition("=")[::2], f"--points {option}") for option in points]
    worth = dict.fromkeys(puzzles, 1.0)
    for names, value, where in given:
        try:
            named = find_all(names)
        except UnknownPuzzle as problem:
            raise CourseError(f"{where}: {problem}") from None
        if not named or not 0 <= (number := _number(value)) < math.inf:
            raise CourseError(
                f"{where}: give a puzzle and a number that is not negative, as in dot_product=2.5"
            )
        worth |= {entry: number for entry in named if entry in worth}
    share = settings.part_marks if part_marks is None else part_marks
    if not 0 <= share <= 1:
        raise CourseError(f"part marks are a share of a puzzle's points, from 0 to 1, and not {share}")
    return Scheme({entry: _tidy(value) for entry, value in worth.items()}, share)


def _number(value: object) -> float:
    try:
        return float(str(value))
    except ValueError:
        return math.nan


def _tidy(points: float) -> float:
    """0.3, and not 0.30000000000000004; 2, and not 2.0."""
    points = round(points, 6)
    return int(points) if points == int(points) else points

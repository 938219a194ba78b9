"""Where a class has gone wrong most often."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from warpwise.course.catalog import Entry, course_root
from warpwise.diagnostics.wording import plural
from warpwise.grading.submissions import NO_ATTEMPT, STATUSES, Mark, Submission

_MOST_PRINTED = 3
_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named ('[\w.]+')")


@dataclass(frozen=True)
class Common:
    kind: str  # of the finding, or else the status
    rule: str | None  # the one that is broken
    submissions: list[str]
    example: str  # the first one's message

    @property
    def label(self) -> str:
        return f"rule ({self.rule.rstrip('.')})" if self.rule else self.kind


def common_findings(submissions: Sequence[Submission], entry: Entry) -> list[Common]:
    """The commonest first, and those with no attempt last. Each student who has not passed counts once."""
    alike: dict[tuple[str, str | None], list[tuple[str, Mark]]] = defaultdict(list)
    for submission in submissions:
        mark = submission.mark(entry)
        if mark.status != "passed":
            alike[mark.finding, mark.broken_rule].append((submission.name, mark))
    found = [Common(*key, [name for name, _ in each], each[0][1].message) for key, each in alike.items()]
    return sorted(
        found, key=lambda common: (common.kind in NO_ATTEMPT, -len(common.submissions), common.label)
    )


def count_passed(submissions: Sequence[Submission], entry: Entry) -> int:
    return sum(each.mark(entry).status == "passed" for each in submissions)


def in_short(submissions: Sequence[Submission], puzzles: Sequence[Entry]) -> str:
    count = Counter(each.mark(entry).status for each in submissions for entry in puzzles)
    tally = ", ".join(f"{count[status]:,} {status}" for status in STATUSES if count[status])
    heading = f"{plural(len(submissions), 'submission')}, {plural(len(puzzles), 'puzzle')}: {tally}"
    return "\n".join([heading, *(_line_for(submissions, entry) for entry in puzzles)])


def troubles(submissions: Sequence[Submission], puzzles: Sequence[Entry]) -> Iterator[str]:
    """Signs that the set-up is wrong, and not the answers."""
    marks = {entry: [each.mark(entry) for each in submissions] for entry in puzzles}
    if all(mark.status == "missing" for each in marks.values() for mark in each):
        yield f"no file answers any of these puzzles, which are those of the course in {course_root()}"
    lacking = Counter(
        name for each in marks.values() for mark in each for name in _NO_MODULE.findall(mark.message)
    )
    for module, count in lacking.items():
        yield f"the module {module} is missing here, which fails {plural(count, 'answer')}"
    for entry in puzzles:
        if errors := [mark for mark in marks[entry] if mark.status == "checker-error"]:
            yield (
                f"{plural(len(errors), 'answer')} to {entry.title} could not be checked, which is no "
                f"student's fault. Mend the cause and grade again, or grade by hand: {errors[0].message}"
            )


def _line_for(submissions: Sequence[Submission], entry: Entry) -> str:
    findings = common_findings(submissions, entry)
    passed = count_passed(submissions, entry)
    parts = [
        f"{passed:,} passed",
        *(f"{len(each.submissions):,} {each.label}" for each in findings[:_MOST_PRINTED]),
    ]
    if rest := sum(len(each.submissions) for each in findings[_MOST_PRINTED:]):
        parts.append(f"{rest:,} other")
    return f"  {entry.title}: {', '.join(parts)}"

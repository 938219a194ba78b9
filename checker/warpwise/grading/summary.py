"""Where a class has gone wrong most often."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from warpwise.course.catalog import Entry
from warpwise.grading.submissions import Mark, Submission

_MOST_PRINTED = 3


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
    """The commonest first. Each student who has not passed counts once."""
    alike: dict[tuple[str, str | None], list[tuple[str, Mark]]] = defaultdict(list)
    for submission in submissions:
        mark = submission.mark(entry)
        if mark.status != "passed":
            alike[mark.finding, mark.broken_rule].append((submission.name, mark))
    found = [Common(*key, [name for name, _ in each], each[0][1].message) for key, each in alike.items()]
    return sorted(found, key=lambda common: (-len(common.submissions), common.label))


def summary_line(submissions: Sequence[Submission], entry: Entry) -> str:
    findings = common_findings(submissions, entry)
    passed = len(submissions) - sum(len(each.submissions) for each in findings)
    parts = [
        f"{passed:,} passed",
        *(f"{len(each.submissions):,} {each.label}" for each in findings[:_MOST_PRINTED]),
    ]
    if rest := sum(len(each.submissions) for each in findings[_MOST_PRINTED:]):
        parts.append(f"{rest:,} other")
    return f"  {entry.title}: {', '.join(parts)}"

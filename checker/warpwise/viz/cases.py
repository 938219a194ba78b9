"""A puzzle's cases, numbered from 1 in the order in which they are checked, so that any one can be drawn."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from warpwise.course.catalog import Entry, puzzle_of
from warpwise.diagnostics.errors import BadOption
from warpwise.judge.checking import check_answer
from warpwise.judge.verdict import Verdict
from warpwise.puzzle import Case, Puzzle
from warpwise.source.function import Function


@dataclass(frozen=True)
class Cases:
    """Those of a goal; or with a `verdict`, those of the answer that `load` gives."""

    subject: Entry | Puzzle
    verdict: Verdict | None = None
    load: Callable[[], Function] | None = None

    @property
    def _puzzle(self) -> Puzzle:
        return puzzle_of(self.subject)

    @functools.cached_property
    def listed(self) -> list[Case]:
        """Their values are always the same, so that a case of an answer can be compared with the goal's."""
        cases = list(self._puzzle.make_cases(self._puzzle.cases, np.random.default_rng(1)))
        return [self._puzzle.first_case(), *cases[1:]]

    @functools.cached_property
    def usual(self) -> int:
        """The number of the case that failed, or else of the one that the puzzle draws."""
        verdict = self.verdict
        if verdict is None or verdict.trial is None or verdict.passed:
            return min(self._puzzle.drawn_case, len(self.listed))
        words, kind = verdict.trial.case.describe(), verdict.findings[0].kind
        alike = [number for number, case in enumerate(self.listed, 1) if case.describe() == words]
        # Cases may differ in their values alone. The check stopped at the first that fails in this way.
        for number in alike[:-1]:
            if any(finding.kind == kind for finding in self._check(number).findings[:1]):
                return number
        return alike[-1] if alike else 1

    def number(self, given: Any) -> int:
        """Checks the option `case`."""
        if given is None:
            return self.usual
        count = len(self.listed)
        if not isinstance(given, int | np.integer) or not 1 <= given <= count:
            numbers = f"they run from 1 to {count}" if count > 1 else "the only one is case 1"
            raise BadOption(f"there is no case {given!r}: {numbers}")
        return int(given)

    def _puzzle_with_only(self, number: int) -> Puzzle:
        return replace(self._puzzle, cases=[self.listed[number - 1]])

    def entry_with_only(self, number: int) -> Entry:
        entry = self.subject
        assert isinstance(entry, Entry)
        return entry.with_only(self.listed[number - 1])

    def verdict_on(self, number: int) -> Verdict:
        """The case that failed keeps the very run that was judged."""
        assert self.verdict is not None
        return self.verdict if number == self.usual and not self.verdict.unsolved else self._check(number)

    def _check(self, number: int) -> Verdict:
        assert self.load
        narrowed = self.entry_with_only if isinstance(self.subject, Entry) else self._puzzle_with_only
        return check_answer(narrowed(number), self.load, "simulate")

"""Mutation testing of a puzzle: its check must fail each mutant of the solution that is wrong.

A mutant that passes is a *survivor*. Either a case is missing, or the mutant is *equivalent*, which is to say
right over the whole range of the task. The solution's file of equivalents then names it, and says why.
"""

import random
import tomllib
from collections.abc import Iterator
from pathlib import Path

from warpwise.course import stubs
from warpwise.course.catalog import Entry
from warpwise.diagnostics.errors import CourseError
from warpwise.judge.checking import check_answer
from warpwise.judge.verdict import Verdict
from warpwise.tools.mutants import Mutant, mutants

SAMPLE = 4  # how many mutants of each solution a quick pass tries
FORMAT = 1  # of a file of equivalents


def mutants_of(entry: Entry) -> list[Mutant]:
    return mutants(stubs.solution_code(entry), stubs.gap_lines(entry))


def verdict_on(entry: Entry, mutant: Mutant, seed: int) -> Verdict:
    return check_answer(entry, lambda: stubs.load(entry, mutant.source, "mutant.py"), "simulate", seed)


def equivalents_path(entry: Entry) -> Path:
    """It quotes the solution, so it is kept with the solutions."""
    return entry.solution_path.parent / "equivalents" / f"{entry.slug}.toml"


def equivalents(entry: Entry) -> set[str]:
    """The names of the mutants that are right."""
    path = equivalents_path(entry)
    if not path.exists():
        return set()
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise CourseError(f"{path.name} cannot be read: {error}") from None
    if document.get("version") != FORMAT:
        raise CourseError(f"{path.name} must start with `version = {FORMAT}`")
    groups = document.get("equivalent", [])
    if not all(group.get("because") and isinstance(group.get("mutants"), list) for group in groups):
        raise CourseError(f"each `[[equivalent]]` of {path.name} needs `because` and a list of `mutants`")
    return {name for group in groups for name in group["mutants"]}


def problems(entry: Entry, exhaustive: bool, seed: int) -> Iterator[str]:
    every, right = mutants_of(entry), equivalents(entry)
    listed_in = equivalents_path(entry).relative_to(entry.solution_path.parents[1]).as_posix()
    for name in sorted(right - {mutant.name for mutant in every}):
        yield f"{listed_in} names a mutant that the solution does not have: {name}"
    tried = every if exhaustive else random.Random(seed).sample(every, min(SAMPLE, len(every)))
    for mutant in tried:
        verdict = verdict_on(entry, mutant, seed)
        if verdict.passed and mutant.name not in right:
            yield f"this mutant passes, so add a case, or say in {listed_in} why it is right: {mutant.name}"
        if not verdict.passed and mutant.name in right:
            yield f"{listed_in} calls this mutant right, but {verdict.findings[0].summary}: {mutant.name}"

"""Finds the exercises that lessons set between their puzzles. There are three kinds."""

import functools
from pathlib import Path

from warpwise.course.algebra import Exercise
from warpwise.course.harnesses import declared_in
from warpwise.course.questions import Question
from warpwise.course.steps import Step
from warpwise.diagnostics.errors import CourseError

AnyExercise = Exercise | Question | Step


@functools.cache
def exercises(root: Path) -> dict[str, AnyExercise]:
    """Each file of `book/text/exercises` declares some, by name, in `EXERCISES`."""
    found: dict[str, AnyExercise] = {}
    for file in sorted((root / "book" / "text" / "exercises").glob("*.py")):
        declared = declared_in(file, "EXERCISES")
        if repeated := sorted(found.keys() & declared):
            raise CourseError(f"{file.name} declares the exercise {repeated[0]!r}, as another file does")
        found |= declared
    return found


def step_named(root: Path, name: object) -> Step | None:
    found = exercises(root).get(name) if isinstance(name, str) else None
    return found if isinstance(found, Step) else None


def find_exercise(root: Path, name: object) -> AnyExercise:
    known = exercises(root)
    if not isinstance(name, str) or name not in known:
        names = ", ".join(known) or "none"
        raise CourseError(f"there is no exercise {str(name)[:60]!r}. There are: {names}.")
    return known[name]

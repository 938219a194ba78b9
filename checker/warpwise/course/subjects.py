"""What a check, a picture or a hint is of."""

from types import FunctionType

from warpwise.course.catalog import Entry, UnknownPuzzle, course_root, entries, find
from warpwise.course.exercises import step_named
from warpwise.puzzle import Puzzle
from warpwise.source.jitted import is_jitted


def subject(puzzle: object) -> Entry | Puzzle:
    """Someone's own `Puzzle`, or else the course's puzzle or step of that number or name."""
    if isinstance(puzzle, FunctionType):
        number = next((entry.number for entry in entries() if entry.kernel_name == puzzle.__name__), None)
        advice = f"as in `check({number or 'number'}, {puzzle.__name__})`"
        raise UnknownPuzzle(f"a function needs its puzzle before it, {advice}")
    if is_jitted(puzzle):
        name = puzzle.py_func.__name__  # type: ignore[attr-defined]
        number = next((entry.number for entry in entries() if entry.kernel_name == name), None)
        advice = f"as in `show({number or 'number'}, {name})` and `check({number or 'number'}, {name})`."
        if number is None:
            advice += f" To draw a kernel of your own, launch it: `simulate({name}, grid, block, …).show()`."
        raise UnknownPuzzle(f"a kernel needs its puzzle before it, {advice}")
    if isinstance(puzzle, Puzzle):
        return puzzle
    try:
        return find(puzzle)
    except UnknownPuzzle:
        if step := step_named(course_root(), puzzle):
            return step.puzzle
        raise

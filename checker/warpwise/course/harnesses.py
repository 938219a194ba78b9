"""Loads a puzzle from its harness, and adds its hidden cases."""

import ast
import functools
import runpy
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.random import Generator

from warpwise.course.files import read_text
from warpwise.puzzle import Case, Puzzle
from warpwise.puzzle.definition import Cases
from warpwise.puzzle.mistakes import PuzzleError, blamed_on

HARNESS = "harness.py"
STARTER = "starter.py"  # the faulty kernel of a repair puzzle
HIDDEN = "hidden_cases.py"  # They have a file to themselves, so that a handout can leave it out whole.


def load_puzzle(harness: Path, hidden: Path) -> Puzzle:
    puzzle = declared_in(harness, "PUZZLE")
    if not isinstance(puzzle, Puzzle):
        raise PuzzleError(f"`PUZZLE` must be a `Puzzle`, not a {type(puzzle).__name__}", (str(harness), 1))
    more = declared_in(hidden, "cases") if hidden.exists() else ()
    if not (callable(more) or isinstance(more, list | tuple)):
        raise PuzzleError("`cases` must be a list of `Case`s, or a function to them", (str(hidden), 1))
    return replace(puzzle, cases=functools.partial(_all_cases, puzzle, more), in_course=True)


def declared_in(path: Path, name: str) -> Any:
    """Runs an author's file, for the one name that it has to define."""
    top = str(path), 1
    with blamed_on("file", top):
        names = runpy.run_path(str(path))
    if name not in names:
        raise PuzzleError(f"the file does not define `{name}`", top)
    return names[name]


def files_named_in(harness: Path) -> set[str]:
    """The last part of each of its strings, as if that were a path."""
    constants = (
        node.value for node in ast.walk(ast.parse(read_text(harness))) if isinstance(node, ast.Constant)
    )
    return {text.rpartition("/")[2] for text in constants if isinstance(text, str)}


def _all_cases(puzzle: Puzzle, hidden: Cases, rng: Generator) -> Iterator[Case]:
    """One answer takes them all, so they must have the same inputs."""
    names = None
    for cases in puzzle.cases, hidden:
        for case in puzzle.make_cases(cases, rng):
            names = list(case.inputs) if names is None else names
            if list(case.inputs) != names:
                problem = f"this case has ({', '.join(case.inputs)}), but the first has ({', '.join(names)})"
                if "hidden" in case.inputs:
                    problem += f". To hide a case, move it to {HIDDEN}, beside the harness"
                raise puzzle.mistake(problem, case.declared_at)
            case.is_hidden = cases is hidden
            yield case
        if names is None:  # or a hidden case would become the one that is drawn
            raise puzzle.mistake("the puzzle has no cases")

"""Cuts a lesson into the blocks of its page: prose, examples, exercises, questions and tasks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from warpwise.course import book, stamps
from warpwise.course.algebra import Exercise
from warpwise.course.chapters import PLACEMENT
from warpwise.course.exercises import find_exercise
from warpwise.course.questions import Question
from warpwise.site.tasks import PuzzleTask, StepTask, task_named


@dataclass(frozen=True)
class Example:
    code: str
    path: str  # where an edit of it is kept


@dataclass(frozen=True, eq=False)
class NamedExercise:
    name: str
    exercise: Exercise


@dataclass(frozen=True, eq=False)
class NamedQuestion:
    name: str
    question: Question


Block = str | Example | NamedExercise | NamedQuestion | PuzzleTask | StepTask  # a string is Markdown


def blocks_of(lesson: Path, root: Path) -> Iterator[Block]:
    # Each split gives text, a name, text, and so on.
    for position, part in enumerate(PLACEMENT.split(book.text_of(lesson, root, "site"))):
        if position % 2:
            yield task_named(part)
            continue
        for place, piece in enumerate(book.EXERCISE.split(part)):
            yield from [_exercise(piece, root)] if place % 2 else _prose_and_examples(piece, lesson.stem)


def _prose_and_examples(text: str, page: str) -> Iterator[Block]:
    for cell in book.cells_of(text):
        if cell.cell_type == "code":
            # Named by its text, so that a new build which moves it keeps the edit with it.
            yield Example(cell.source, f"examples/{page}/{stamps.cell_digest(cell.source)}.txt")
        else:
            yield cell.source


def _exercise(name: str, root: Path) -> Block:
    found = find_exercise(root, name)
    if isinstance(found, Question):
        return NamedQuestion(name, found)
    return NamedExercise(name, found) if isinstance(found, Exercise) else StepTask(name, found)


def requests_for(blocks: list[Block]) -> dict[Block, dict[str, Any]]:
    """What to ask of the worker for the outputs that the page has from the start: goals and examples."""
    cells: list[dict[str, str]] = []  # It is complete by the time that a request is used.
    requests: dict[Block, dict[str, Any]] = {}
    for block in blocks:
        if isinstance(block, Example):
            requests[block] = {"action": "run", "cells": cells, "index": len(cells)}
            cells.append({"text": block.code})
        elif isinstance(block, PuzzleTask | StepTask):
            cells.append({"text": block.code(solved=False), "answer": block.name})
        if isinstance(block, PuzzleTask):
            goal = f"from warpwise import show\nshow({block.subject.number})"
            requests[block] = {"action": "run", "cells": [{"text": goal}], "index": 0}
    return requests

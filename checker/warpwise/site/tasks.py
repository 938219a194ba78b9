"""A puzzle, or a step that leads up to one. The web book gives both an editor and a Check button."""

from dataclasses import dataclass
from typing import ClassVar

from warpwise.course import stubs
from warpwise.course.catalog import Entry, course_root, entries
from warpwise.course.exercises import exercises, step_named
from warpwise.course.steps import Step
from warpwise.diagnostics.errors import CourseError
from warpwise.puzzle import Puzzle
from warpwise.source.files import load_text
from warpwise.source.function import Function

FILE = "kernel.py"  # what messages call the text in an editor


@dataclass(frozen=True)
class PuzzleTask:
    subject: Entry

    @property
    def name(self) -> str:
        return self.subject.name

    @property
    def path(self) -> str:
        """Where the answer lies in a download, which is also its name in the browser's storage."""
        return f"puzzles/{self.subject.slug}/kernel.py"

    @property
    def title(self) -> str:
        return self.subject.title

    @property
    def kernel_name(self) -> str:
        return self.subject.kernel_name

    @property
    def has_solution(self) -> bool:
        return self.subject.has_solution

    def code(self, solved: bool) -> str:
        return stubs.solution_code(self.subject) if solved else stubs.stub_code(self.subject)

    def explanation(self) -> str:
        return stubs.explanation(self.subject)

    def load(self, text: str) -> Function:
        return stubs.load(self.subject, text, FILE)


@dataclass(frozen=True, eq=False)
class StepTask:
    name: str
    step: Step
    has_solution: ClassVar = True

    @property
    def title(self) -> str:
        return self.name

    @property
    def subject(self) -> Puzzle:
        return self.step.puzzle

    @property
    def path(self) -> str:
        return f"exercises/{self.name}.py"

    @property
    def kernel_name(self) -> str:
        return f"{self.name}_kernel"

    def code(self, solved: bool) -> str:
        return self.step.code(solved)

    def explanation(self) -> str:
        return stubs.explanation_in(self.step.solution.read_text(encoding="utf-8"))

    def load(self, text: str) -> Function:
        return load_text(text, FILE, self.kernel_name)


Task = PuzzleTask | StepTask


def all_tasks() -> list[Task]:
    steps = {name: each for name, each in exercises(course_root()).items() if isinstance(each, Step)}
    return [*map(PuzzleTask, entries()), *(StepTask(*each) for each in steps.items())]


def task_named(name: str) -> Task:
    if entry := next((entry for entry in entries() if entry.name == name), None):
        return PuzzleTask(entry)
    if step := step_named(course_root(), name):
        return StepTask(name, step)
    raise CourseError(f"there is no puzzle {name!r}")

"""A step is a small, unnumbered puzzle that leads up to a hard one."""

from dataclasses import dataclass
from pathlib import Path

from warpwise.course import stubs
from warpwise.puzzle import Puzzle
from warpwise.source.files import load_text
from warpwise.source.function import Function


@dataclass(frozen=True)
class Step:
    puzzle: Puzzle
    solution: Path  # with gaps and an explanation, like a puzzle's. Its kernel is named after the step.

    def code(self, solved: bool) -> str:
        text = self.solution.read_text(encoding="utf-8")
        return stubs.with_gaps_filled(text) if solved else stubs.with_gaps_open(text)

    def is_untouched(self, name: str, kernel: Function) -> bool:
        stub = load_text(self.code(solved=False), f"the stub of {name}", f"{name}_kernel")
        return stubs.is_same_as_stub(kernel, stub)

    def lesson_text(self, name: str, solved: bool) -> str:
        task = stubs.task_text(self.puzzle)
        code = f"{self.code(solved)}\n\nfrom warpwise.exercises import check_exercise\n"
        check = f'check_exercise("{name}", {name}_kernel)'
        if solved:
            why = stubs.explanation_in(self.solution.read_text(encoding="utf-8"))
            return f"{task}\n\n```python\n{code}\nassert {check}.passed\n```\n\n{why}"
        hint = f'from warpwise import hint\n\nhint("{name}", 0)  # stuck? Change the 0 to 1, 2 or 3'
        task += f'\n\n`show("{name}", {name}_kernel)` draws what your kernel did.'
        return f"{task}\n\n```python\n{code}\n{check}\n```\n\n```python\n{hint}\n```"

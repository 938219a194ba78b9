"""Questions that ask for a prediction. A short program then runs, and its result decides."""

import ast
import contextlib
import inspect
import io
import string
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from warpwise.course.outcome import Outcome
from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.text import paragraph


@dataclass(frozen=True)
class Choice:
    result: object  # what the program returns if this choice is right
    why: str  # for the right choice, the reason. For a wrong one, the slip that leads to it, and no more.
    text: str = ""  # by default, the result itself

    def __str__(self) -> str:
        return self.text or str(self.result)


@dataclass(frozen=True)
class Question:
    task: str
    program: Callable[[], object]  # Its body is shown, with its last line, a `return`, as a `print`.
    choices: Sequence[Choice]
    answer: str  # the right choice's letter, so that the solution notebook can be made without a run

    @property
    def by_letter(self) -> dict[str, Choice]:
        return dict(zip(string.ascii_lowercase, self.choices, strict=False))

    def listing(self) -> str:
        body = textwrap.dedent(inspect.getsource(self.program).partition("\n")[2])
        match ast.parse(body).body[-1]:
            case ast.Return(value=ast.expr() as value) if result := ast.get_source_segment(body, value):
                before, _, comment = body.rpartition(f"return {result}")
                if isinstance(value, ast.Tuple):  # It is to print as one, like the choices.
                    result = f"({result})"
                return f"{before}print({result}){comment}".rstrip()
        raise CourseError(
            f"the program of a question must end with a `return`, unlike `{self.program.__name__}`"
        )

    def lesson_text(self, name: str, solved: bool) -> str:
        choices = "\n".join(f"- **({letter})** {choice}" for letter, choice in self.by_letter.items())
        task = f"**Predict.** {self.task}\n\n```py\n{self.listing()}\n```\n\n{choices}"
        imports, check = "from warpwise.exercises import check_exercise", f'check_exercise("{name}", answer)'
        if solved:
            cell = f'{imports}\n\nanswer = "{self.answer}"\nassert {check}.passed'
        else:
            cell = f'{imports}\n\nanswer = ...  # a letter in quotes, such as "a"\n{check}'
        return f"{task}\n\n```python\n{cell}\n```"

    def judge(self, name: str, answer: object) -> Outcome:
        letters = ", ".join(f'"{letter}"' for letter in self.by_letter)
        if answer is None or answer is ...:
            return Outcome(False, f"○ {name}: unanswered. Put one of {letters} in place of the dots.")
        letter = self._letter_of(answer)
        if letter is None:
            return Outcome(False, f"✗ {name}: the answer must be one of {letters}, with its quotes")
        with contextlib.redirect_stderr(io.StringIO()):  # A program may be asked what the simulator finds.
            choice, result = self.by_letter[letter], self.program()
        if all(each.result != result for each in self.choices):
            raise CourseError(
                f"the question {name!r} is at fault: its program gives {result}, which is no choice"
            )
        if choice.result != result:
            return Outcome(False, f"✗ {name}: it is not ({letter})\n\n{paragraph(choice.why)}")
        return Outcome(True, f"✓ {name}: the program ran, and printed {result}\n\n{paragraph(choice.why)}")

    def _letter_of(self, answer: object) -> str | None:
        """People also write `"(B)"`, or the number that the choice stands for."""
        if isinstance(answer, str | int | float):
            given = str(answer).strip(" ().").lower()
            if given in self.by_letter:
                return given
            return next(
                (letter for letter, each in self.by_letter.items() if str(each).lower() == given), None
            )
        return None

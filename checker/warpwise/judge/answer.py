"""An answer to a puzzle: a kernel in a file, or one that is alive in this process."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import FunctionType

from warpwise.course import stubs
from warpwise.course.catalog import Entry, entries, puzzle_of
from warpwise.course.examples import is_example
from warpwise.course.outcome import Outcome
from warpwise.course.steps import Step
from warpwise.judge.checking import Through, check_answer
from warpwise.judge.verdict import Verdict
from warpwise.puzzle import Puzzle
from warpwise.source.files import KernelFile, Notebook
from warpwise.source.function import Function, capture, fingerprint, is_jitted
from warpwise.source.live import capture_among, overtaken


@dataclass(frozen=True)
class Answer:
    entry: Entry
    load: Callable[[], Function]
    source: str | None = None  # the file that it is in
    rivals: Callable[[], list[int]] = list  # the cells that define the kernel, if a notebook has several

    def is_stub(self) -> bool:
        return stubs.is_untouched(self.entry, self.load()) and not self.rivals()

    def check(self, through: Through = "gpu", **waiting: bool) -> Verdict:
        """The keywords are those of `check_answer`."""
        verdict = check_answer(self.entry, self.load, through, seed=None, **waiting)
        verdict.source = self.source
        if not verdict.passed and (cells := self.rivals()):
            first = verdict.findings[0]
            what = "function" if self.entry.puzzle.host_function else "kernel"
            remark = f"The {what} is defined in cells {', '.join(map(str, cells))}, and the last counts."
            verdict.findings[0] = replace(first, explanation=f"{first.explanation} {remark}".lstrip())
        return verdict


def taken_from(entry: Entry, file: Callable[[], KernelFile], source: str) -> Answer:
    """The file is not opened until the kernel is needed, so that an error in it belongs to the check."""

    def rivals() -> list[int]:
        opened = file()
        cells = opened.cells_defining(entry.kernel_name) if isinstance(opened, Notebook) else []
        return cells if len(cells) > 1 else []

    return Answer(entry, functools.cache(lambda: entry.answer_in(file())), source, rivals)


_latest: tuple[Entry | Puzzle, object, Verdict] | None = (
    None  # the last live check, and its kernel's identity
)


def capture_answer(subject: Entry | Puzzle, kernel: object) -> Function:
    """A live kernel, as it would be if the course's other cells had not run since."""
    if isinstance(subject, Puzzle):
        return subject.capture(kernel)
    rivals = [entry.kernel_name for entry in entries(subject.root)]
    return capture_among(kernel, rivals, functools.partial(is_example, subject.root), subject.puzzle.capture)


def check_live(subject: Entry | Puzzle, kernel: object, through: Through = "gpu", **waiting: bool) -> Verdict:
    global _latest
    verdict = check_answer(subject, lambda: capture_answer(subject, kernel), through, seed=None, **waiting)
    if note := overtaken(kernel):
        verdict.notes.insert(0, note)
    if verdict.trial:
        _latest = subject, _identity(subject, kernel), verdict
    return verdict


def check_step(name: str, step: Step, kernel: object) -> Outcome:
    if is_jitted(kernel) and step.is_untouched(name, capture(kernel)):
        return Outcome(False, f"○ {name}: unsolved. Write your code where the comment says.")
    verdict = check_live(step.puzzle, kernel)
    return Outcome(verdict.passed, verdict.text())


def latest_verdict(subject: Entry | Puzzle, kernel: object) -> Verdict:
    """The last check, if it was of this kernel, so that a picture shows the very run that was judged."""
    if _latest and is_of_the_right_kind(subject, kernel):
        checked, identity, verdict = _latest
        if checked is subject and identity == _identity(subject, kernel):
            return verdict
    return check_live(subject, kernel, "simulate")


def is_of_the_right_kind(subject: Entry | Puzzle, answer: object) -> bool:
    """A plain function where the puzzle asks for one, and otherwise a kernel."""
    return isinstance(answer, FunctionType) if puzzle_of(subject).host_function else is_jitted(answer)


def _identity(subject: Entry | Puzzle, kernel: object) -> object:
    """The same kernel may behave otherwise once a constant or a helper that it uses has been redefined."""
    return kernel, fingerprint(puzzle_of(subject).capture(kernel))

"""Finds a student's answers in their copy of the course. Nothing here writes to them."""

import functools
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from warpwise.course import stubs
from warpwise.course.catalog import Entry, course_root
from warpwise.course.checking import Through, check_answer
from warpwise.course.verdict import Verdict
from warpwise.source.files import MissingKernel, UnreadableFile, load_kernel
from warpwise.source.function import Function, capture, fingerprint, is_jitted
from warpwise.source.site import SourceError


@dataclass(frozen=True)
class Answer:
    entry: Entry
    load: Callable[[], Function]
    source: str | None = None

    def check(self, through: Through = "gpu") -> Verdict:
        verdict = check_answer(self.entry, self.load, through)
        verdict.source = self.source
        return verdict


_latest: dict[Entry, tuple[object, Verdict]] = {}


def check_live(entry: Entry, kernel: object, through: Through = "gpu") -> Verdict:
    verdict = check_answer(entry, lambda: capture(kernel), through)
    if verdict.trial:
        _latest.clear()
        _latest[entry] = _identity(kernel), verdict
    return verdict


def latest_verdict(entry: Entry, kernel: object) -> Verdict:
    """The last check, if it was of this kernel, so that a picture shows the very run that was judged."""
    identity, verdict = _latest.get(entry, (None, None))
    if verdict is not None and is_jitted(kernel) and identity == _identity(kernel):
        return verdict
    return check_live(entry, kernel, "simulate")


def _identity(kernel: object) -> object:
    return kernel, fingerprint(capture(kernel))


def workspace() -> Path:
    """The copy of the course that holds the current folder, or else the one that Warpwise came with."""
    here = Path.cwd()
    copies = (
        each for each in (here, *here.parents) if (each / "book").is_dir() and (each / "puzzles").is_dir()
    )
    return next(copies, course_root())


def in_file(entry: Entry, path: Path) -> Answer:
    return Answer(entry, functools.cache(lambda: load_kernel(path, entry.kernel_name)), str(path))


def reference(entry: Entry) -> Answer:
    return Answer(entry, lambda: stubs.solution(entry))


def untouched(entry: Entry) -> Answer:
    return Answer(entry, lambda: stubs.stub(entry))


def attempts(entry: Entry) -> list[Answer]:
    """The chapter's notebook and `kernel.py`, each if it differs from the stub."""
    root, found = workspace(), []
    for path in (root / "book" / f"{entry.chapter}.ipynb", root / "puzzles" / entry.slug / "kernel.py"):
        if path.exists():
            answer = in_file(entry, Path(os.path.relpath(path)) if path.drive == Path.cwd().drive else path)
            try:
                if stubs.is_untouched(entry, answer.load()):
                    continue
            except (SourceError, UnreadableFile) as error:  # checking the answer reports it
                if isinstance(error, MissingKernel) and path.suffix == ".ipynb":
                    continue
            found.append(answer)
    return found


def status(entry: Entry) -> str:
    """Whether it is "solved", "started" or "" (not begun), going by the simulator alone."""
    try:
        verdicts = [answer.check("simulate") for answer in attempts(entry)]
    except UnreadableFile:
        return "unreadable"
    return "solved" if any(verdicts) else "started" if verdicts else ""

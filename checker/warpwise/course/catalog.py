"""Finds the course's files, and its puzzles by number or name."""

import contextlib
import difflib
import functools
import re
import runpy
from dataclasses import dataclass, replace
from pathlib import Path

from warpwise.diagnostics.errors import CourseError
from warpwise.puzzle import Puzzle
from warpwise.source.files import KernelFile
from warpwise.source.function import Function
from warpwise.source.running import NeedsGpu
from warpwise.source.statements import is_kernel_name
from warpwise.source.texts import keeping_texts

PLACEMENT = re.compile(r"^<!-- puzzle: (\w+) -->$", re.MULTILINE)  # in a lesson, stands for a whole puzzle
_TRACKS = "**Two tracks.**"


class UnknownPuzzle(CourseError, ValueError):
    pass


@dataclass(frozen=True)
class Entry:
    """One puzzle's place in the course."""

    root: Path
    number: int
    name: str

    @property
    def slug(self) -> str:
        return f"{self.number:02}_{self.name}"

    @property
    def title(self) -> str:
        return f"{self.number:02} {self.name}"

    @property
    def kernel_name(self) -> str:
        """What the answer is called. A host function has the puzzle's own name."""
        return self.name if self.puzzle.host_function or is_kernel_name(self.name) else f"{self.name}_kernel"

    def answer_in(self, file: KernelFile) -> Function:
        if not self.puzzle.host_function:
            return file.kernel(self.kernel_name)
        # On a real card a ufunc is made as the file loads, out of text that the simulator will need.
        with contextlib.suppress(NeedsGpu), keeping_texts():
            return file.kernel(self.kernel_name, self.puzzle.capture)
        from warpwise.host.calls import afresh

        with afresh():  # A signature in a decorator needs a card already, and so does a ufunc.
            return file.kernel(self.kernel_name, self.puzzle.capture)

    @property
    def folder(self) -> Path:
        return self.root / "puzzles" / self.slug

    @property
    def solution_path(self) -> Path:
        return self.root / "solutions" / f"{self.slug}.py"

    @functools.cached_property
    def puzzle(self) -> Puzzle:
        return replace(runpy.run_path(str(self.folder / "harness.py"))["PUZZLE"], in_course=True)

    @functools.cached_property
    def chapter(self) -> str | None:
        """The name of the lesson that places it, such as `2_shared_memory`."""
        return next((path.stem for path in lessons(self.root) if self.name in placed_in(path)), None)


@functools.cache
def course_root() -> Path:
    """The folder with `puzzles`, `solutions` and `book`: inside the installed package, or else around it."""
    package = Path(__file__).resolve().parents[1]
    for root in (package / "_course", package.parents[1]):
        if (root / "puzzles").is_dir():
            return root
    raise CourseError(f"the course's puzzles are missing from {package}: install Warpwise again")


def lessons(root: Path) -> list[Path]:
    found = (root / "book" / "text").glob("[0-9]*.md")
    return sorted(found, key=lambda path: (int(re.split(r"\D", path.name)[0]), path.name))


@functools.cache
def entries(root: Path | None = None) -> tuple[Entry, ...]:
    if root is None:
        return entries(course_root())
    slugs = sorted(path.parent.name for path in root.glob("puzzles/[0-9][0-9]_*/harness.py"))
    return tuple(Entry(root, int(slug[:2]), slug[3:]) for slug in slugs)


def kernel_entries() -> list[Entry]:
    """Those whose answer is one kernel."""
    return [entry for entry in entries() if not entry.puzzle.host_function]


def find(puzzle: object) -> Entry:
    """By `12`, `"012"`, `"p12"`, `"dot_product"`, `"Dot-Product"` or `"12_dot_product"`."""
    key = re.sub(r"[\s-]+", "_", str(puzzle).strip().lower()).removesuffix("_kernel")
    digits = re.fullmatch(r"p?([0-9]{1,4})", key)
    number = int(digits[1]) if digits else None
    for entry in entries():
        spellings = entry.name, entry.slug, entry.slug.lstrip("0")
        if entry.number == number or key in (name.removesuffix("_kernel") for name in spellings):
            return entry
    advice = f"They run from 1 to {entries()[-1].number}; see `warpwise list`."
    if close := difflib.get_close_matches(key, [entry.name for entry in entries()], 1):
        advice = f"Did you mean {close[0]}?"
    raise UnknownPuzzle(f"there is no puzzle {str(puzzle)[:60]!r}. {advice}")


def puzzle_of(subject: Entry | Puzzle) -> Puzzle:
    return subject.puzzle if isinstance(subject, Entry) else subject


def tracks(root: Path) -> str:
    """What the first lesson says of the ways through the course, as plain text."""
    texts = (lesson.read_text(encoding="utf-8") for lesson in lessons(root)[:1])
    found = (paragraph for text in texts for paragraph in text.split("\n\n") if paragraph.startswith(_TRACKS))
    return " ".join(next(found, "").replace("**", "").split())


def following(entry: Entry) -> Entry | None:
    return next((other for other in entries(entry.root) if other.number > entry.number), None)


def without_puzzles(root: Path) -> frozenset[str]:
    """The names of the lessons that set none, such as `0_welcome`."""
    return frozenset(lesson.stem for lesson in lessons(root) if not placed_in(lesson))


def placed_in(lesson: Path) -> list[str]:
    """The names of the puzzles that a lesson sets."""
    return PLACEMENT.findall(lesson.read_text(encoding="utf-8"))

"""Finds the course, and its puzzles by number or name."""

import contextlib
import difflib
import functools
import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path

from warpwise.course import settings
from warpwise.course.chapters import lessons, placed_in
from warpwise.course.harnesses import HARNESS, HIDDEN, STARTER, files_named_in, load_puzzle
from warpwise.diagnostics.errors import CourseError
from warpwise.puzzle import Case, Puzzle
from warpwise.source.files import KernelFile
from warpwise.source.function import Function
from warpwise.source.running import NeedsGpu
from warpwise.source.statements import is_kernel_name
from warpwise.source.texts import keeping_texts

_SLUG = re.compile(r"(0[1-9]|[1-9][0-9]{1,2})_([a-z][a-z0-9_]*)")


class UnknownPuzzle(CourseError, ValueError):
    pass


@dataclass(frozen=True)
class Entry:
    """One puzzle's place in the course."""

    root: Path
    number: int
    name: str
    is_borrowed: bool = False  # Another course sets it, but its harness and solution are Warpwise's.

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
    def _home(self) -> Path:
        return shipped_root() if self.is_borrowed else self.root

    @property
    def folder(self) -> Path:
        """That of its harness."""
        return self._home / "puzzles" / self.slug

    @property
    def harness_files(self) -> list[Path]:
        """The harness, and what it needs beside it. Any other file there may hold an answer."""
        names = {HARNESS, "bench.py"} | ({STARTER} if self.puzzle.starter_finding else set())
        names |= files_named_in(self.folder / HARNESS) - {HIDDEN, "kernel.py"}
        return [path for path in sorted(self.folder.iterdir()) if path.name in names and path.is_file()]

    @property
    def hidden_path(self) -> Path:
        """A course can add hidden cases to a borrowed puzzle too."""
        return self.root / "puzzles" / self.slug / HIDDEN

    @property
    def is_public(self) -> bool:
        """Whether it is one of Warpwise's, whose solutions come with the package."""
        return self._home == shipped_root()

    @property
    def is_unproven(self) -> bool:
        """Whether some of it is an instructor's work. Warpwise's own puzzles are tested before a release."""
        return not self.is_public or self.hidden_path.exists()

    @property
    def solution_path(self) -> Path:
        return self._home / "solutions" / f"{self.slug}.py"

    @property
    def has_solution(self) -> bool:
        return self.solution_path.exists()

    @functools.cached_property
    def puzzle(self) -> Puzzle:
        return load_puzzle(self.folder / HARNESS, self.hidden_path)

    def with_only(self, case: Case) -> "Entry":
        """As if its puzzle had no other case."""
        narrowed = replace(self)
        vars(narrowed)["puzzle"] = replace(self.puzzle, cases=[case])
        return narrowed

    @functools.cached_property
    def chapter(self) -> str | None:
        """The name of the lesson that places it, such as `2_shared_memory`."""
        return next((path.stem for path in lessons(self.root) if self.name in placed_in(path)), None)


@functools.cache
def course_root() -> Path:
    """The course that this process works with: the one that it was in at first, or else Warpwise's own."""
    return settings.course_around(Path()) or shipped_root()


def authors_course() -> Path:
    """For the commands that need the solutions."""
    root = course_root()
    if settings.settings_of(root).handout:
        raise CourseError(
            f"{root} is a handout, which has no solutions: run this in the course that it is from"
        )
    return root


@functools.cache
def shipped_root() -> Path:
    """The folder with `puzzles`, `solutions` and `book`: inside the installed package, or else around it."""
    package = Path(__file__).resolve().parents[1]
    for root in (package / "_course", package.parents[1]):
        if (root / "puzzles").is_dir():
            return root
    raise CourseError(f"the course's puzzles are missing from {package}: install Warpwise again")


@functools.cache
def entries(root: Path | None = None) -> tuple[Entry, ...]:
    if root is None:
        return entries(course_root())
    found = [Entry(root, *_number_and_name(path.parent)) for path in root.glob(f"puzzles/[!.]*/{HARNESS}")]
    if (root / settings.FILE).exists():
        wanted = {name for lesson in lessons(root) for name in placed_in(lesson)}
        wanted -= {entry.name for entry in found}
        ours = (entry for entry in entries(shipped_root()) if entry.name in wanted)
        found += [replace(entry, root=root, is_borrowed=True) for entry in ours]
        _require_distinct(found, root)
        _require_hidden_cases_in_place(found, root)
    return tuple(sorted(found, key=lambda entry: (entry.number, entry.name)))


def _number_and_name(folder: Path) -> tuple[int, str]:
    if slug := _SLUG.fullmatch(folder.name):
        return int(slug[1]), slug[2]
    advice = "name it like 90_rotate, with a number of two or three digits and a name in small letters"
    raise CourseError(f"{folder} has a harness, but is not named as a puzzle is: {advice}")


def _require_distinct(found: list[Entry], root: Path) -> None:
    if not found:
        raise CourseError(f"the course in {root} has no puzzle: none has a harness, and no lesson places one")
    for one, other in itertools.combinations(found, 2):
        if one.number == other.number or one.name == other.name:
            whose = "Warpwise's " if other.is_borrowed else ""
            raise CourseError(f"{one.folder} shares its number or its name with {whose}{other.title}")


def _require_hidden_cases_in_place(found: list[Entry], root: Path) -> None:
    """If they were overlooked, wrong answers would pass, and nobody would know."""
    places = {entry.hidden_path for entry in found}
    for path in sorted(root.glob("puzzles/[!.]*/[Hh]idden*")):
        if path.suffix in (".py", ".txt") and path not in places:
            advice = f"name it {HIDDEN}, in the folder of a puzzle that the course sets"
            raise CourseError(f"{path} would not be used as hidden cases: {advice}")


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
    advice = f"They run from {entries()[0].number} to {entries()[-1].number}; see `warpwise list`."
    if number and number > entries()[-1].number:
        advice += " Another course's puzzles are found only inside its folder."
    if course_root() != shipped_root():
        advice = f"The course in {course_root()} has {', '.join(str(each.number) for each in entries())}."
    if close := difflib.get_close_matches(key, [entry.name for entry in entries()], 1):
        advice = f"Did you mean {close[0]}?"
    raise UnknownPuzzle(f"there is no puzzle {str(puzzle)[:60]!r}. {advice}")


def find_all(names: str) -> list[Entry]:
    """By a list that may have ranges, such as `1-8,dot_product`. They come in the course's order."""
    chosen = set()
    for name in filter(str.strip, names.split(",")):
        if span := re.fullmatch(r"(\d+)[-–](\d+)", name.strip()):
            low, high = sorted(find(end).number for end in span.groups())
            chosen |= {entry for entry in entries() if low <= entry.number <= high}
        else:
            chosen.add(find(name))
    return [entry for entry in entries() if entry in chosen]


def puzzle_of(subject: Entry | Puzzle) -> Puzzle:
    return subject.puzzle if isinstance(subject, Entry) else subject


def following(entry: Entry) -> Entry | None:
    return next((other for other in entries(entry.root) if other.number > entry.number), None)

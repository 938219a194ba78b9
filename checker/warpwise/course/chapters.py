"""Finds a course's lessons, and the puzzles that each places."""

import re
from pathlib import Path

from warpwise.course.files import read_text
from warpwise.diagnostics.errors import CourseError

PLACEMENT = re.compile(r"^<!-- *puzzle: *(\w+) *-->[ \t]*$", re.MULTILINE)  # in a lesson, stands for a puzzle
_NEARLY_A_PLACEMENT = re.compile(r"<!--\s*puzzle\W+[\w-]+\s*-->", re.IGNORECASE)
_TRACKS = "**Two tracks.**"


def lessons(root: Path) -> list[Path]:
    found = (root / "book" / "text").glob("[0-9]*.md")
    return sorted(found, key=lambda path: (number_of(path), path.name))


def number_of(lesson: Path) -> int:
    return int(re.split(r"\D", lesson.name)[0])


def placed_in(lesson: Path) -> list[str]:
    """The names of the puzzles that a lesson sets."""
    text = read_text(lesson)
    for number, line in enumerate(text.splitlines(), 1):
        if "<!--" in line and _NEARLY_A_PLACEMENT.search(line) and not PLACEMENT.match(line):
            advice = "write it like `<!-- puzzle: dot_product -->`, at the start of a line of its own"
            raise CourseError(f"{lesson}, line {number}, places no puzzle: {advice}")
    return PLACEMENT.findall(text)


def without_puzzles(root: Path) -> frozenset[str]:
    """The names of the lessons that set none, such as `0_welcome`."""
    return frozenset(lesson.stem for lesson in lessons(root) if not placed_in(lesson))


def tracks(root: Path) -> str:
    """What the first lesson says of the ways through the course, as plain text."""
    texts = map(read_text, lessons(root)[:1])
    found = (paragraph for text in texts for paragraph in text.split("\n\n") if paragraph.startswith(_TRACKS))
    return " ".join(next(found, "").replace("**", "").split())

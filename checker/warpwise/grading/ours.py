"""Tells the course's own files from a student's.

They are known by what they hold, since a copy of the course may be partial, or have its folders renamed.
"""

import ast
import contextlib
import difflib
import functools
import itertools
import re
from pathlib import Path

from warpwise.course import settings, stubs
from warpwise.course.catalog import Entry, course_root, entries, shipped_root
from warpwise.course.chapters import lessons, without_puzzles
from warpwise.course.harnesses import HARNESS, HIDDEN, STARTER
from warpwise.diagnostics.errors import CourseError
from warpwise.source.files import KernelFile, Notebook, Script
from warpwise.source.reading import source_of

# Of the package, its tests, its benchmarks, the lessons' sources and the docs: all have kernels in them.
_LANDMARKS = (
    ("sim/run.py", "gpu"),
    ("clones.py", "support.py"),
    ("grading.py", "simulator.py"),
    ("generated.json",),
    ("writing-a-puzzle.md",),
)
_FOLDERS = {
    "book",
    "puzzles",
    "solutions",
    "exercises",
    "examples",
}  # of a copy, or of the web book's download
END_OF_A_GAP = re.compile(r"^ *# end gap\s*$", re.MULTILINE)
_CHECK = re.compile(r"^(?P<solved>assert )?check\((?P<puzzle>\d+),", re.MULTILINE)
_LEAST_LIKENESS = 0.6  # An explanation may have been reworded since that release.


def is_our_folder(folder: Path) -> bool:
    return any(all((folder / name).exists() for name in names) for names in _LANDMARKS)


def holds_no_answer(file: str) -> bool:
    """A harness has a reference, and a welcome has a solved example."""
    is_a_lesson = file.endswith(".ipynb") and any(lesson in file for lesson in _without_puzzles())
    return is_a_lesson or file in (HARNESS, HIDDEN, STARTER)


def is_named_by_the_course(path: Path) -> bool:
    """Such a file or folder is a part of one student's work, and never a student."""
    return path.name in {*_FOLDERS, "kernel.py", settings.FILE} or path.stem in _names()


def is_a_solution(file: KernelFile) -> bool:
    """Whether it is a solution's file, or a solved notebook, whatever it is called."""
    if isinstance(file, Notebook):
        return _is_solved(file)
    assert isinstance(file, Script)
    docstring = ""
    with contextlib.suppress(SyntaxError, ValueError, RecursionError):
        docstring = ast.get_docstring(ast.parse(file.text)) or ""
    return bool(END_OF_A_GAP.search(file.text)) or any(
        _explains(docstring, entry) for entry in _entries() if entry.slug in file.title
    )


def has_its_own_name(path: Path) -> bool:
    """Whether a solution is still called what it is in the course, give or take a `Copy of` or a `(1)`."""
    return any(name in path.stem for name in _names())


def _is_solved(notebook: Notebook) -> bool:
    """In most of its puzzles, the check is an assertion, and the course's explanation follows."""
    solved = others = 0
    texts = map(source_of, notebook.document["cells"])
    for text, following in itertools.pairwise([*texts, ""]):
        if check := _CHECK.search(text):
            puzzles = (entry for entry in _entries() if str(entry.number) == check["puzzle"])
            is_solved = bool(check["solved"]) and any(_explains(following, entry) for entry in puzzles)
            solved, others = solved + is_solved, others + (not is_solved)
    return solved > others


def _explains(text: str, entry: Entry) -> bool:
    try:
        explanation = stubs.explanation(entry).split()
    except CourseError:  # The solution is withheld, or is one that is still being written.
        return False
    return bool(explanation and difflib.get_close_matches(text.split(), [explanation], 1, _LEAST_LIKENESS))


def _entries() -> tuple[Entry, ...]:
    """A student of any course may have Warpwise's own too."""
    return *entries(), *entries(shipped_root())


@functools.cache
def _names() -> frozenset[str]:
    chapters = (lesson.stem for root in (course_root(), shipped_root()) for lesson in lessons(root))
    return frozenset([*chapters, *(entry.slug for entry in _entries())])


@functools.cache
def _without_puzzles() -> frozenset[str]:
    return without_puzzles(course_root()) | without_puzzles(shipped_root())

"""A mistake in a puzzle is an exception that names its line, so that it is never taken for the kernel's."""

import functools
import inspect
import linecache
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from warpwise.diagnostics.errors import CourseError
from warpwise.source.surroundings import is_students

Place = tuple[str, int]  # a file and a line


class PuzzleError(CourseError, ValueError):
    def __init__(self, problem: str, place: Place | None = None) -> None:
        super().__init__(problem, place)
        self.problem, self.place = problem, place

    def __str__(self) -> str:
        if self.place is None:
            return self.problem
        file, line = self.place
        text = linecache.getline(file, line).strip()[:200]
        excuse = "This is a fault in the puzzle, and not in anyone's answer."
        return f"{file}, line {line}: {self.problem}\n{line:4} │ {text}\n{excuse}"


def calling_line() -> Place | None:
    """The line of the author's code that has led here."""
    return _first_of_the_authors(traceback.walk_stack(inspect.currentframe()))


def first_line_of(function: Callable) -> Place | None:
    code = getattr(function, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code and _is_authors(code.co_filename) else None


@contextmanager
def blamed_on(part: str, otherwise: Place | None) -> Iterator[None]:
    """Around a call of the author's code. `otherwise` is named if none of that is in the traceback."""
    try:
        yield
    except MemoryError:
        raise
    except PuzzleError as error:
        error.place = error.place or otherwise
        raise
    except SyntaxError as error:
        place = (error.filename, error.lineno) if error.filename and error.lineno else otherwise
        raise PuzzleError(f"the puzzle's {part} has a syntax error: {error.msg}", place) from error
    except (Exception, SystemExit) as error:
        place = _first_of_the_authors(reversed(list(traceback.walk_tb(error.__traceback__))))
        raise PuzzleError(f"the puzzle's {part} raises {error!r}", place or otherwise) from error


def _first_of_the_authors(frames: Iterable[tuple[FrameType, int]]) -> Place | None:
    places = ((frame.f_code.co_filename, line) for frame, line in frames)
    return next((place for place in places if _is_authors(place[0])), None)


@functools.cache
def _is_authors(file: str) -> bool:
    return is_students(file) or "_course" in Path(file).parts  # which is the course inside a wheel

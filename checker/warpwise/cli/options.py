"""The arguments and options that several commands take, and the files that they are asked to write."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from warpwise.diagnostics.errors import CourseError

COULD_NOT_CHECK = 2  # the exit code; 1 means a wrong answer
Result = TypeVar("Result")
PICTURES = (".png", ".svg", ".pdf")

Folder = Annotated[Path, typer.Argument(metavar="DIR", show_default=False)]
Puzzles = Annotated[list[str] | None, typer.Argument(metavar="[PUZZLE]...", show_default=False)]
_SOLUTION = typer.Option("--solution", help="Use the reference solution instead of your answer.")
Profiled = Annotated[
    bool,
    typer.Option("--profile", help="Say what limits each kernel's speed, and estimate its time on an H100."),
]
Solution = Annotated[bool, _SOLUTION]


def require_writable(path: Path, *suffixes: str) -> None:
    """Found out before the long wait, not after it."""
    if path.suffix.lower() not in suffixes:
        *others, last = suffixes
        allowed = f"{', '.join(others)} or {last}" if others else last
        raise CourseError(f"cannot write {path}: its name must end in {allowed}")
    existed = path.exists()
    save(path, lambda path: path.open("ab").close())  # on Windows, this fails while a spreadsheet has it open
    if not existed:
        path.unlink()


def save(path: Path, write: Callable[[Path], Result]) -> Result:
    try:
        return write(path)
    except OSError as error:
        raise CourseError(f"cannot write {path}: {error.strerror}") from None

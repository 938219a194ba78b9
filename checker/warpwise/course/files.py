"""Reads what an author has written."""

from pathlib import Path

from warpwise.diagnostics.errors import CourseError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")  # Some editors on Windows write a byte order mark.
    except UnicodeDecodeError:
        raise CourseError(f"{path} is not UTF-8 text: save it again with that encoding") from None
    except OSError as error:
        raise CourseError(f"cannot read {path}: {error.strerror}") from None

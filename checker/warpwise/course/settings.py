"""`warpwise.toml`, which makes its folder a course of its own."""

import contextlib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from warpwise.course.files import read_text
from warpwise.diagnostics.errors import CourseError, NewerFormat

FILE = "warpwise.toml"
VERSION = 1
_KINDS: dict[str, tuple[Any, str]] = {
    "title": (str, "text in quotes"),
    "part_marks": (int | float, "a number"),
    "points": (dict, "a table, under the heading [points]"),
    "handout": (bool, "true or false"),
}


@dataclass(frozen=True)
class Settings:
    title: str = "Warpwise"
    part_marks: float = 0
    points: Mapping[str, Any] = field(default_factory=dict)  # by puzzles' names, numbers or ranges
    handout: bool = False  # whether this is the students' copy


def course_around(path: Path) -> Path | None:
    with contextlib.suppress(OSError):  # The current folder may be gone.
        path = path.resolve()
        return next((folder for folder in (path, *path.parents) if (folder / FILE).is_file()), None)
    return None


def settings_of(root: Path) -> Settings:
    path = root / FILE
    if not path.exists():
        return Settings()
    try:
        given = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise CourseError(f"{path} cannot be read: {error}") from None
    version = given.pop("version", None)
    if isinstance(version, int) and version > VERSION:
        raise NewerFormat(f"{path} is for a newer Warpwise: upgrade to go on using it")
    if version != VERSION:
        raise CourseError(f"{path} must start with `version = {VERSION}`")
    for key, value in given.items():
        if key not in _KINDS:
            raise CourseError(f"{path} sets `{key}`, but the settings are {', '.join(_KINDS)}")
        kind, words = _KINDS[key]
        if not isinstance(value, kind):
            raise CourseError(f"in {path}, `{key}` must be {words}")
    if misplaced := sorted(_KINDS.keys() & given.get("points", {})):
        raise CourseError(f"in {path}, `{misplaced[0]}` belongs above the heading [points]")
    return Settings(**given)

"""The student's copy of the course, and ways of writing files to it that lose nothing."""

import hashlib
import itertools
import json
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from warpwise.course import settings
from warpwise.course.catalog import course_root
from warpwise.diagnostics.errors import CourseError
from warpwise.source.reading import source_of

STATE = ".warpwise"  # the folder, at the top of a copy, for what Warpwise remembers about it


def is_copy(folder: Path) -> bool:
    return ((folder / "book").is_dir() and (folder / "puzzles").is_dir()) or (
        folder / settings.FILE
    ).is_file()


def copy_around(path: Path) -> Path | None:
    """The clone, the folder from `init` or the course of someone's own that holds `path`."""
    path = path.resolve()
    return next(filter(is_copy, (path, *path.parents)), None)


def workspace() -> Path:
    """The copy of the course that holds the current folder, or else the one that Warpwise came with."""
    return copy_around(Path()) or course_root()


def is_installed(path: Path) -> bool:
    """Whether it lies inside the package, into which nothing is ever written."""
    return path.resolve().is_relative_to(Path(__file__).resolve().parents[1])


def require_outside_the_package(folder: Path) -> None:
    if is_installed(folder):
        raise CourseError(f"{folder} lies inside the installed package: name a folder of your own")


def require_workspace() -> Path:
    """For commands that need a copy to work in, which the one inside an installed package is not."""
    root = workspace()
    if is_installed(root):
        advice = "change to its folder, or make one with `warpwise init DIR`"
        raise CourseError(f"there is no copy of the course here: {advice}")
    return root


def write_whole(path: Path, content: bytes) -> None:
    """Whenever the process is killed, the file has either its old content or the new."""
    path = path.resolve()  # a link stays a link
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def back_up(path: Path, label: str = "backup") -> Path:
    """Copies `kernel.py` to `kernel.backup1.py`, or to the first such name that is free."""
    names = (path.with_name(f"{path.stem}.{label}{n}{path.suffix}") for n in itertools.count(1))
    backup = next(name for name in names if not name.exists())
    write_whole(backup, path.read_bytes())
    return backup


def notebook_bytes(document: Mapping[str, Any]) -> bytes:
    """As Jupyter writes it."""
    return (json.dumps(document, indent=1, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def digest_of(path: Path) -> str | None:
    return digest(path.name, path.read_bytes()) if path.exists() else None


def digest(name: str, content: bytes) -> str:
    """Tells whether a file has been edited. Of a notebook only the cells' sources count, not their output."""
    content = content.replace(b"\r\n", b"\n")
    if name.endswith(".ipynb"):
        try:
            content = json.dumps([source_of(cell) for cell in json.loads(content)["cells"]]).encode()
        except (ValueError, KeyError, TypeError):
            content = b"damaged" + content
    return hashlib.sha256(content).hexdigest()[:16]

"""Lays the course out in a folder, or brings it up to date. No edit is ever lost."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from warpwise.course import book, settings, stamps, withheld
from warpwise.course.catalog import entries, shipped_root
from warpwise.diagnostics.errors import NewerFormat
from warpwise.source.reading import UnreadableFile, read_notebook
from warpwise.workspace import folder
from warpwise.workspace.merging import merged
from warpwise.workspace.open_notebooks import is_open
from warpwise.workspace.state import StateFile

_REMEDY = "A file that differs from the course's own may be taken for an edit, and kept."
LAID_OUT = StateFile("files.json", "digests", lambda value: isinstance(value, str), _REMEDY)
"""Each file as it was handed out, which tells a file that is out of date from one that is edited."""
_COPIED = ("book/text/*.md", "docs/*.md", "docs/*.png", "solutions/[0-9][0-9]_*.py")
_OF_A_HANDOUT = (settings.FILE, "README.md", "book/text/*.md", *book.BESIDE_LESSONS)
IGNORED = f"{folder.STATE}/\n__pycache__/\n.ipynb_checkpoints/\n*.backup*\n"

Fate = Literal["added", "updated", "current", "edited", "outdated", "open", "unreadable"]
"""A file is outdated if it is edited, has since been revised, and is no notebook, which could be merged."""


@dataclass(frozen=True)
class Outcome:
    fate: Fate
    backup: Path | None = None  # of a notebook that was updated around the student's cells
    problem: str = ""  # why it is unreadable


def course_files(root: Path) -> dict[str, bytes]:
    """Stubs and notebooks are made afresh, since the ones in a clone may hold someone's answers."""
    is_handout = settings.settings_of(root).handout
    patterns = _OF_A_HANDOUT if is_handout else _COPIED
    copied = [path for pattern in patterns for path in sorted(root.glob(pattern))]
    for entry in entries(root) if is_handout else ():  # The package does not have their harnesses.
        copied += [*entry.harness_files, entry.folder / withheld.FILE, entry.hidden_path]
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in copied if path.is_file()}
    return files | {name: text.encode() for name, text in book.generated(root).items()}


def lay_out(root: Path, files: dict[str, bytes]) -> dict[str, Outcome]:
    if root.resolve() != shipped_root():  # a clone has its own
        files = files | {".gitignore": IGNORED.encode()}
    outcomes = {}
    root.mkdir(parents=True, exist_ok=True)
    with LAID_OUT.editing(root) as handed_out:
        for old, new in stamps.RENAMED.items():
            if new in files and _move(root / old, root / new, files[new]):
                handed_out.pop(new, None)
                if old in handed_out:
                    handed_out[new] = handed_out.pop(old)
        for name, content in files.items():
            earlier = handed_out.get(name) or stamps.release_1()["files"].get(name)
            outcomes[name] = _renew(root, name, content, earlier)
            if outcomes[name].fate in ("added", "updated", "current"):
                handed_out[name] = folder.digest(name, content)
    return outcomes


def _move(old: Path, new: Path, content: bytes) -> bool:
    """A file follows its lesson to a new name, unless it is open, or there is work under that name too."""
    is_free = folder.digest_of(new) in (None, folder.digest(new.name, content))
    if not (old.exists() and is_free) or is_open(old) or is_open(new):
        return False
    old.replace(new)
    return True


def _renew(root: Path, name: str, content: bytes, earlier: str | None) -> Outcome:
    """`earlier` is the digest of the file as it was handed out."""
    path = root / name
    present, new = folder.digest_of(path), folder.digest(name, content)
    if present == new:
        return Outcome("current")
    if present is not None and path.suffix == ".ipynb":
        try:
            return _renew_notebook(path, name, content, is_untouched=present == earlier)
        except (UnreadableFile, NewerFormat) as problem:
            if present != earlier:
                return Outcome("unreadable", problem=str(problem))
    if present not in (None, earlier):
        return Outcome("edited" if earlier in (None, new) else "outdated")
    folder.write_whole(path, content)
    return Outcome("updated" if present else "added")


def _renew_notebook(path: Path, name: str, content: bytes, is_untouched: bool) -> Outcome:
    mine, course = read_notebook(path), json.loads(content)
    base = stamps.digests_of(mine) if is_untouched else stamps.handed_out(mine, name)
    if base == stamps.digests_of(course):
        return Outcome("edited")
    result = merged(mine, base, course)
    if stamps.digests_of(result.document) == stamps.digests_of(mine):
        return Outcome("edited")
    if is_open(path):
        return Outcome("open")
    backup = folder.back_up(path) if result.own_cells else None
    folder.write_whole(path, folder.notebook_bytes(result.document))
    return Outcome("updated", backup)

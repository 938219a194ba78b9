"""Puts a site into its folder. Only the files of an earlier build are ever replaced or removed."""

import contextlib
import json
import shutil
from pathlib import Path

from warpwise.diagnostics.errors import CourseError

MANIFEST = ".warpwise-site.json"
VERSION = 1


def earlier_files(target: Path) -> list[Path]:
    """Raises unless the folder is new, holds only hidden files such as `.git`, or holds a site."""
    try:
        target.mkdir(parents=True, exist_ok=True)
        if all(path.name.startswith(".") for path in target.iterdir()):
            return []
    except OSError as error:
        raise CourseError(f"cannot use the folder {target}: {error.strerror}") from None
    with contextlib.suppress(OSError, ValueError):
        match json.loads((target / MANIFEST).read_bytes()):
            case {"version": version, "files": list(names)} if version == VERSION:
                listed = set(map(str, names))
                return [path for path in _files_in(target) if path.relative_to(target).as_posix() in listed]
    raise CourseError(
        f"{target} holds other files than a site from this Warpwise: name a new or empty folder"
    )


def put_in_place(built: Path, target: Path) -> None:
    earlier = earlier_files(target)
    names = [path.relative_to(built).as_posix() for path in _files_in(built)]
    for name in names:
        if (target / name).exists() and target / name not in earlier and (built / name).stat().st_size:
            raise CourseError(
                f"{target / name} is not from an earlier build, so nothing was written: move it"
            )
    try:
        for path in earlier:
            path.unlink()
            with contextlib.suppress(OSError):  # It is not empty yet.
                path.parent.rmdir()
        # First, so that a build which is interrupted here can be run again.
        (target / MANIFEST).write_text(json.dumps({"version": VERSION, "files": names}), encoding="utf-8")
        shutil.copytree(built, target, dirs_exist_ok=True)
    except OSError as error:
        raise CourseError(f"cannot write the site to {target}: {error}") from None


def _files_in(folder: Path) -> list[Path]:
    return sorted(filter(Path.is_file, folder.rglob("*")))

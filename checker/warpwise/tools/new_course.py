"""`warpwise dev new`: starts a course from the example."""

import shutil
from pathlib import Path

from warpwise.course.catalog import shipped_root
from warpwise.diagnostics.errors import CourseError
from warpwise.tools import authoring
from warpwise.workspace.folder import require_outside_the_package
from warpwise.workspace.laying_out import IGNORED

EXAMPLE = "docs/example-course"
_GRADES = "grades.*\nfeedback/\n"  # They are written inside the course, and are not for its repository.


def start(root: Path) -> None:
    """The folder may have hidden files already, as a fresh git repository has."""
    require_outside_the_package(root)
    if root.exists() and any(not path.name.startswith(".") for path in root.iterdir()):
        raise CourseError(f"{root} is not empty: name a new folder")
    example = shipped_root() / EXAMPLE
    for path in example.rglob("*"):
        if path.is_file() and "__pycache__" not in path.parts:
            copy = root / path.relative_to(example)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)  # and not its mode, since an installed package may be read-only
    if not (root / ".gitignore").exists():
        (root / ".gitignore").write_text(f"{IGNORED}{_GRADES}", encoding="utf-8")
    for change in authoring.pending(root):
        authoring.write(change)

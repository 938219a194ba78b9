"""Runs the other programs that a build needs."""

import importlib.util
import shutil
import subprocess
from pathlib import Path

from warpwise.diagnostics.errors import CourseError

_OLDEST_NODE = 20
_LIBRARIES = ("sphinx", "myst_parser", "furo", "pip")
_LAST_LINES = 25


def require_all() -> None:
    """Says at once all that is missing."""
    needs = []
    if not all(map(importlib.util.find_spec, _LIBRARIES)):
        needs.append(
            "pip, Sphinx, MyST and Furo: install Warpwise's extra `[site]`, as `python start.py site` does"
        )
    if not (shutil.which("node") and shutil.which("npm")):
        needs.append(f"Node.js {_OLDEST_NODE} or later, with npm, on the PATH")
    elif (
        int((version := run("asking Node.js", "node", "-p", "process.versions.node")).split(".")[0])
        < _OLDEST_NODE
    ):
        needs.append(f"Node.js {_OLDEST_NODE} or later, and this is {version.strip()}")
    if needs:
        raise CourseError(f"building the site needs {'; and '.join(needs)}")


def run(doing: str, program: str, *arguments: object, folder: Path | None = None) -> str:
    """Returns what it printed."""
    command = [shutil.which(program) or program, *map(str, arguments)]  # On Windows, npm is npm.cmd.
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        said = "\n".join((done.stdout + done.stderr).strip().splitlines()[-_LAST_LINES:])
        raise CourseError(f"{doing} has failed, so no site was written. {Path(program).name} said:\n\n{said}")
    return done.stdout

"""`warpwise lab`."""

import importlib.util
import os
import shlex
import sys
import sysconfig
from pathlib import Path

import typer

from warpwise.course.catalog import course_root, entries
from warpwise.course.chapters import lessons
from warpwise.diagnostics.errors import CourseError
from warpwise.workspace import progress
from warpwise.workspace.folder import require_workspace

SETTINGS = Path(__file__).with_name("lab_settings")
"""Defaults, which a student's own settings come before. Cells get line numbers, as findings name lines."""


def lab(context: typer.Context) -> None:
    """Open JupyterLab at the next unsolved chapter. Further flags go to Jupyter."""
    root = require_workspace()
    notebook = _next_notebook(root)
    if importlib.util.find_spec("jupyterlab") is None:
        raise CourseError("JupyterLab is not installed here: `warpwise doctor` says how to mend that")
    from jupyterlab.labapp import main

    os.chdir(root)
    as_root = ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []  # as in containers
    start = f"--LabApp.default_url=/lab/tree/{notebook.relative_to(root).as_posix()}"
    sys.argv = ["jupyter-lab", start, f"--LabApp.app_settings_dir={SETTINGS}", *as_root]
    sys.argv += [*_prepare_terminals(), *context.args]
    main()


def _prepare_terminals() -> list[str]:
    """Lets a terminal find `warpwise`, though the environment was never activated. Gives Jupyter's flags."""
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    if os.name == "nt":
        return []
    # Left to itself, Jupyter may start a login shell, whose profile sets the PATH afresh.
    shell = os.environ.get("SHELL") or "sh"
    return [f"--ServerApp.terminado_settings=shell_command={shlex.quote(shell)}"]


def _next_notebook(root: Path) -> Path:
    """The welcome for someone who has not begun, or else the chapter of the first unsolved puzzle."""
    notebooks = [root / "book" / f"{lesson.stem}.ipynb" for lesson in lessons(course_root())]
    notebooks = [path for path in notebooks if path.exists()]
    if not notebooks:
        raise CourseError("there are no notebooks here: `warpwise init .` lays them out again")
    statuses = progress.read(root)
    if not statuses:
        return notebooks[0]
    unsolved = progress.next_unsolved(statuses) or entries()[-1]
    return next((path for path in notebooks if path.stem == unsolved.chapter), notebooks[0])

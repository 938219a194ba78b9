"""`warpwise init` and `reset`, the commands that write to a student's copy of the course."""

import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from warpwise.cli.options import COULD_NOT_CHECK, Folder
from warpwise.course.catalog import course_root, find, shipped_root
from warpwise.course.settings import settings_of
from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.terminal import emit, warn
from warpwise.diagnostics.wording import plural
from warpwise.workspace.folder import is_copy, require_outside_the_package

if TYPE_CHECKING:
    from warpwise.workspace.laying_out import Fate

_ADVICE: dict["Fate", str] = {
    "outdated": "The course has a newer version of these. To get one, rename yours and run this again.",
    "open": "These are open, so they were not updated. Save them, stop Jupyter, and run this again.",
    "unreadable": "These are left as they are. To get a fresh one, rename yours and run this again.",
}


def init(folder: Folder) -> None:
    """Lay the course out in DIR. Run again, it brings the course up to date and keeps all your work."""
    from warpwise.workspace import laying_out

    if folder.exists() and not folder.is_dir():
        raise CourseError(f"{folder} is a file, but the course needs a folder")
    _require_the_same_course(folder)
    try:
        outcomes = laying_out.lay_out(folder, laying_out.course_files(course_root()))
    except OSError as error:
        raise CourseError(f"cannot lay the course out in {folder}: {error}") from None
    count = Counter(outcome.fate for outcome in outcomes.values())
    added, kept = plural(count["added"], "file"), count["edited"] + count["outdated"] + count["unreadable"]
    emit(f"{folder}: {added} added, {count['updated']} updated, {kept} kept with your edits.")
    if backups := {name: outcome.backup for name, outcome in outcomes.items() if outcome.backup}:
        emit("These have the new lessons, with your answers and your own cells as they were:")
        emit("\n".join(f"  {name} (the old file is {backup.name})" for name, backup in backups.items()))
    for fate, advice in _ADVICE.items():
        if count[fate]:
            emit(advice)
            emit(
                "\n".join(f"  {each.problem or name}" for name, each in outcomes.items() if each.fate == fate)
            )
    if count["added"] == len(outcomes):
        emit(f"Next:\n  cd {shlex.quote(str(folder))}\n  warpwise lab")


def _require_the_same_course(folder: Path) -> None:
    """Inside a handout, `init` lays that out. No copy is ever mixed with another course's files."""
    source = course_root()
    is_ours = source == shipped_root()
    require_outside_the_package(folder)
    if not (is_ours or settings_of(source).handout):
        raise CourseError(
            f"you are in the course in {source}. `warpwise handout DIR` makes the students' copy of that. "
            "For Warpwise's own course, run `init` from another folder"
        )
    if is_copy(folder) and (settings_of(folder).title, settings_of(folder).handout) != (
        settings_of(source).title,
        not is_ours,
    ):
        raise CourseError(
            f"{folder} holds another course than {settings_of(source).title}: name a new folder"
        )


def reset(puzzles: Annotated[list[str], typer.Argument(metavar="PUZZLE...", show_default=False)]) -> None:
    """Put a puzzle's stub back, in kernel.py and in its cell of the notebook. Backups keep your work."""
    from warpwise.workspace import resetting

    is_incomplete = False
    for entry in [find(name) for name in puzzles]:
        changed: list[Path] = []
        try:
            for path, backup in resetting.reset_files(entry):
                emit(f"Reset {entry.title} in {path}." + (f" The old file is {backup}." if backup else ""))
                changed.append(path)
        except resetting.NotebookIsOpen as problem:
            warn(str(problem))
            is_incomplete = True
            continue
        except OSError as error:
            raise CourseError(f"cannot reset {entry.title}: {error}") from None
        if not changed:
            emit(f"{entry.title} is the stub already.")
        if any(path.suffix == ".ipynb" for path in changed):
            emit(
                "If an editor has that notebook with answers that are not saved, do not reload it. Save it "
                f"over this one,\nand run this in a cell instead: {resetting.in_a_cell(entry)}"
            )
    if is_incomplete:
        raise typer.Exit(COULD_NOT_CHECK)

"""`warpwise dev`: commands for those who write a course."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from warpwise.cli.options import Folder, save
from warpwise.course.catalog import authors_course, entries, find
from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.terminal import emit
from warpwise.workspace.folder import is_installed

dev = typer.Typer(help="Start, build and check a course.", no_args_is_help=True, rich_markup_mode=None)
_CHECK = typer.Option("--check", help="Write nothing; fail if a file is out of date.")
_FORCE = typer.Option("--force", help="Replace edited files too, keeping a backup.")
_PUZZLES = typer.Argument(help="Numbers or names. With none, every puzzle.", show_default=False)
_EXHAUSTIVE = typer.Option("--exhaustive", help="Try every mutant of each solution, and not just a few.")
_SEED = typer.Option(help="Decides which mutants are tried, and on which inputs.")


@dev.command()
def new(folder: Folder) -> None:
    """Start a course of your own in DIR, with a working example."""
    from warpwise.tools import new_course

    save(folder, new_course.start)
    emit(f"Started a course in {folder}. It sets one puzzle of its own, and one of Warpwise's. Next:")
    emit(f"  cd {shlex.quote(str(folder))}\n  warpwise dev check")


def _own_course() -> Path:
    """The one around the current folder, if it has the sources."""
    root = authors_course()
    if is_installed(root) or not Path.cwd().resolve().is_relative_to(root):
        advice = "change to its folder, or start one with `warpwise dev new DIR`"
        raise CourseError(f"there is no course of your own here to build: {advice}")
    return root


@dev.command()
def build(check: Annotated[bool, _CHECK] = False, force: Annotated[bool, _FORCE] = False) -> None:
    """Generate the stubs and the notebooks."""
    from warpwise.tools import authoring

    root = _own_course()
    changes = authoring.pending(root)
    names = {change.path: change.path.relative_to(root).as_posix() for change in changes}
    if check:
        stale = "\n".join(f"out of date: {name}" for name in names.values())
        emit(stale or "The generated files are up to date.")
        raise typer.Exit(1 if changes else 0)
    edited = ", ".join(names[change.path] for change in changes if change.edited)
    if edited and not force:
        advice = "--force moves them to backups."
        raise CourseError(f"nothing was written, because of edits in {edited}. {advice}")
    for change in changes:
        backup = authoring.write(change)
        verb = "removed" if change.text is None else "wrote"
        emit(f"{verb} {names[change.path]}" + (f" (the edited one is now {backup.name})" if backup else ""))


@dev.command("check")
def check_course(
    puzzles: Annotated[list[str] | None, _PUZZLES] = None,
    exhaustive: Annotated[bool, _EXHAUSTIVE] = False,
    seed: Annotated[int, _SEED] = 0,
) -> None:
    """Prove that each solution passes, its stub and mutants fail, and its puzzle has hints and a lesson."""
    from warpwise.grading.points import scheme_for
    from warpwise.tools import authoring

    authors_course()
    chosen = [find(puzzle) for puzzle in puzzles] if puzzles else entries()
    scheme_for(chosen, [], None)  # A slip in the points should not wait for the day of grading.
    sound = 0
    for entry in chosen:
        problems = list(authoring.problems(entry, exhaustive, seed))
        hidden = ", with its hidden cases" if entry.hidden_path.exists() else ""
        emit("\n".join(f"✗ {entry.title}: {problem}" for problem in problems) or f"✓ {entry.title}{hidden}")
        if not problems:
            sound += 1
    emit(f"\n{sound} of {len(chosen)} puzzles are sound")
    raise typer.Exit(0 if sound == len(chosen) else 1)

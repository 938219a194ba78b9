"""`warpwise handout`."""

import sys
from typing import Annotated

import typer

from warpwise.cli.options import Folder, save
from warpwise.course.catalog import authors_course, entries
from warpwise.diagnostics.terminal import emit, warn
from warpwise.diagnostics.wording import plural

_KEEP = typer.Option("--keep-hidden", help="Hand the hidden cases out too.")


def handout(folder: Folder, keep_hidden: Annotated[bool, _KEEP] = False) -> None:
    """Make the students' copy of the course in DIR, or in a .zip: no solutions, and no hidden cases."""
    from warpwise.tools.handout import make

    root = authors_course()
    warnings = save(
        folder, lambda path: make(root, path, keep_hidden, lambda step: emit(step, stream=sys.stderr))
    )
    made = f"Wrote {folder}: {plural(len(entries()), 'puzzle')}, without the solutions."
    if hidden := [entry.title for entry in entries() if entry.hidden_path.exists()]:
        made += f" It {'has' if keep_hidden else 'leaves out'} the hidden cases of {', '.join(hidden)}."
    emit(made)
    if public := [entry for entry in entries() if entry.is_public]:
        which = "these puzzles" if len(public) == len(entries()) else ", ".join(each.title for each in public)
        emit(f"The solutions of {which} still come with Warpwise itself, so students can look them up.")
    for warning in warnings:
        warn(warning)

"""`warpwise site`."""

from typing import Annotated

import typer

from warpwise.cli.options import Folder
from warpwise.diagnostics.terminal import emit

_CHAPTER = typer.Option(
    "--chapter",
    help="For a quick look: give only this chapter its pictures and outputs. It can be repeated.",
    show_default=False,
)


def site(folder: Folder, chapters: Annotated[list[int] | None, _CHAPTER] = None) -> None:
    """Build the course as a web book, whose puzzles are checked in the browser. It needs Node.js."""
    from warpwise.site.building import build

    build(folder, chapters or (), emit)
    emit(f"Wrote {folder}. Put it on any static host, or open it with: python -m http.server -d {folder}")

"""`warpwise site`."""

from typing import Annotated

import typer

from warpwise.cli.options import Folder
from warpwise.course.catalog import course_root, shipped_root
from warpwise.course.settings import settings_of
from warpwise.diagnostics.terminal import emit, warn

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
    if course_root() != shipped_root() and not settings_of(course_root()).handout:
        warn("this site has your solutions. For one without them, make a handout, and build the site in that")

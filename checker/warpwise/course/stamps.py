"""A notebook's *stamp* lists its cells as they were handed out, so that an update can tell what was edited.

It lies in the notebook's metadata, and so goes wherever the notebook does.
"""

import functools
import hashlib
import json
from collections.abc import Iterable
from typing import Any

from warpwise.course.catalog import course_root
from warpwise.diagnostics.errors import NewerFormat
from warpwise.source.reading import source_of

KEY = "warpwise"
VERSION = 1
UNSTAMPED = "book/text/release_1.json"  # what was handed out before notebooks had stamps
RENAMED = {"book/9_onward.ipynb": "book/11_onward.ipynb", "book/text/9_onward.md": "book/text/11_onward.md"}


def cell_digest(source: str) -> str:
    """Editors trim spaces and change line endings, which is no edit."""
    text = "\n".join(line.rstrip() for line in source.strip().splitlines())
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:10]


def digests_of(document: dict[str, Any]) -> list[str]:
    return [cell_digest(source_of(cell)) for cell in document["cells"]]


def cell_id(position: int) -> str:
    """Jupyter keeps a cell's id through edits, so it says which entry of the stamp the cell began as."""
    return f"cell-{position}"


def stamp(digests: Iterable[str]) -> dict[str, Any]:
    return {KEY: {"version": VERSION, "cells": " ".join(digests)}}


def handed_out(document: dict[str, Any], name: str) -> list[str]:
    """The digests of the cells that the course gave this notebook. `name` is its path in the course."""
    match document:
        case {"metadata": {"warpwise": {"version": int(version)}}} if version > VERSION:
            raise NewerFormat(f"{name} comes from a newer Warpwise: upgrade to go on using it")
        case {"metadata": {"warpwise": {"cells": str(digests)}}}:
            return digests.split()
    return release_1()["cells"].get(name, "").split()


@functools.cache
def release_1() -> dict[str, Any]:
    """The digests of its notebooks' `cells`, and of its other `files`."""
    path = course_root() / UNSTAMPED
    release = json.loads(path.read_bytes()) if path.exists() else {"cells": {}, "files": {}}
    return {
        part: {RENAMED.get(name, name): each for name, each in release[part].items()}
        for part in ("cells", "files")
    }

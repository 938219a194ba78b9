"""Puts a puzzle's stub back: in the saved files, or in the notebook that is running."""

import re
import secrets
from collections.abc import Iterator
from pathlib import Path

from warpwise.course import stamps, stubs
from warpwise.course.catalog import Entry, entries
from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.terminal import emit, notebook_shell
from warpwise.source.files import Notebook
from warpwise.workspace import answers, folder, progress
from warpwise.workspace.laying_out import LAID_OUT
from warpwise.workspace.open_notebooks import is_open


class NotebookIsOpen(CourseError):
    pass


def reset_files(entry: Entry) -> Iterator[tuple[Path, Path | None]]:
    """Yields each file that it changes, with its backup. An open notebook is left alone, with an error."""
    root = folder.require_workspace()
    notebook, script = answers.places(entry)
    stub = stubs.stub_file(entry).encode()
    # Its lock also keeps another `reset`, or `init`, from reading a file that is about to be replaced.
    with LAID_OUT.editing(root) as handed_out:
        changes = {}
        is_in_use = notebook.exists() and is_open(notebook)
        if notebook.exists() and not is_in_use and (content := _with_fresh_cell(Notebook(notebook), entry)):
            changes[notebook] = content
        if folder.digest_of(script) != folder.digest(script.name, stub):
            changes[script] = stub
        for path, content in changes.items():
            backup = folder.back_up(path) if path.exists() else None
            folder.write_whole(path, content)
            yield path, backup
        handed_out[f"puzzles/{entry.slug}/{script.name}"] = folder.digest(script.name, stub)
    if is_in_use:
        raise NotebookIsOpen(
            f"{notebook} is open, and may have answers that are not saved, so it is left as it is. "
            f"To reset {entry.title} there, run this in a cell of it:\n  {in_a_cell(entry)}"
        )
    progress.forget(root, entry)


def in_a_cell(entry: Entry) -> str:
    return f"import warpwise; warpwise.reset({entry.number})"


def reset_in_notebook(entry: Entry) -> None:
    """The front end adds the cell, so no file changes under it, and the student's answer stays in sight."""
    shell = notebook_shell()
    if shell is None:
        raise CourseError(f"`reset` is for a notebook. In a terminal, run `warpwise reset {entry.number}`.")
    shell.set_next_input(stubs.stub_cell(entry))
    if root := folder.copy_around(Path()):
        progress.forget(root, entry)
    emit(
        f"The stub of {entry.title} is in a new cell below this one.\n"
        "Delete your earlier answer when you are done with it: in the saved notebook, the last one counts."
    )


def _with_fresh_cell(notebook: Notebook, entry: Entry) -> bytes | None:
    """None if the cell that counts is fresh already."""
    code = stubs.stub_cell(entry)
    source = code.splitlines(keepends=True)
    document = notebook.document
    cells = document["cells"]
    calls = [n for n, text in notebook.cells.items() if re.search(rf"\bcheck\({entry.number},", text)]
    number = max(notebook.cells_defining(entry.kernel_name) or calls, default=None)
    if number and notebook.cells[number].replace("\r\n", "\n") == code:
        return None
    others = [other.kernel_name for other in entries() if other != entry]
    if number and not any(number in notebook.cells_defining(name) for name in others):
        cells[number - 1].update(source=source, outputs=[], execution_count=None)
    else:  # the cell is gone, or holds another puzzle's answer too
        goals = [n for n, text in notebook.cells.items() if f"show({entry.number})" in text]
        fresh: dict[str, object] = {"cell_type": "code", "execution_count": None, "metadata": {}}
        fresh.update(outputs=[], source=source)
        if document.get("nbformat_minor", 0) >= 5:  # earlier formats forbid ids
            fresh["id"] = secrets.token_hex(4)
        cells.insert(number or max(goals, default=len(cells)), fresh)
    # The stub may be newer than the notebook. An update must not take it for the student's work.
    base = stamps.handed_out(document, f"book/{entry.chapter}.ipynb")
    if stamps.cell_digest(code) not in base:
        document["metadata"] = document.get("metadata", {}) | stamps.stamp([*base, stamps.cell_digest(code)])
    return folder.notebook_bytes(document)

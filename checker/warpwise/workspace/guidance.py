"""Says what a `NameError` means in a course's notebook, where it is nearly always a cell that has not run."""

import difflib
from pathlib import Path
from typing import Any

from warpwise.course.catalog import entries
from warpwise.diagnostics.terminal import emit, notebook_shell
from warpwise.source.statements import LEAST_LIKENESS
from warpwise.workspace.folder import copy_around


def explain_name_errors() -> None:
    if shell := notebook_shell():
        shell.events.register("post_run_cell", _after_cell)


def _after_cell(result: Any) -> None:
    error = result.error_in_exec if result else None
    if type(error) is NameError and error.name and copy_around(Path()):
        emit(_advice(error.name, notebook_shell().user_ns))


def _advice(name: str, namespace: dict[str, Any]) -> str:
    puzzles = {entry.kernel_name: entry for entry in entries()}
    if name not in puzzles:
        return (
            f"If `{name}` is spelt as you meant it, the cell that defines it has not run yet. Run the "
            "chapter's first cell, or choose Run > Run All Above Selected Cell."
        )
    others = [each for each in namespace if each not in puzzles]
    what = "answer to" if puzzles[name].puzzle.host_function else "kernel of"
    if misspelt := difflib.get_close_matches(name, others, 1, LEAST_LIKENESS):
        return f"There is a `{misspelt[0]}`, but the {what} {puzzles[name].title} is called `{name}`."
    return f"`{name}` is the {what} {puzzles[name].title}. Run the cell that defines it first."

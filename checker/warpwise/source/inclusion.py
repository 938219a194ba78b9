"""Brings in the Python that a magic holds or names, so that it can be sliced like any other."""

import ast
import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from warpwise.diagnostics.site import SourceError
from warpwise.source.cells import magic_of, parse_cell, statements_inside, unwrapped
from warpwise.source.reading import UnreadableFile, read_notebook, read_text, source_of
from warpwise.source.shell import WRITE_A_FILE, operands, script_of
from warpwise.source.statements import Statement, is_kernel_name, parse


def code_cells(document: Mapping[str, list]) -> dict[int, str]:
    """By number. Cells of all kinds are counted."""
    cells = enumerate(document["cells"], 1)
    return {number: source_of(cell) for number, cell in cells if cell["cell_type"] == "code"}


def statements_by_cell(path: Path, cells: Mapping[int, str], folder: Path | None) -> dict[Statement, int]:
    parsed = _parsed(path, cells)
    inclusion = Inclusion([each for cell in parsed.values() for each in cell], folder, path)
    return {each: number for number, cell in parsed.items() for each in inclusion.expanded(cell)}


def _parsed(path: Path, cells: Mapping[int, str]) -> dict[int, list[Statement]]:
    return {number: parse_cell(text, f"{path}, cell {number}") for number, text in cells.items()}


class Inclusion:
    def __init__(self, statements: list[Statement], folder: Path | None, path: Path) -> None:
        """`folder` is where `%run` looks. With none, the file stands alone."""
        self._folder = folder
        self._defined = {name for statement in statements for name in statement.binds}
        self._included = {path.resolve()}  # which ends a circle
        self._written: dict[Path, str] = {}

    def expanded(self, statements: list[Statement]) -> Iterator[Statement]:
        for statement in (part for each in statements for part in unwrapped(each)):
            magic = magic_of(statement.node)
            if magic and magic.name == "run":
                found = [statement]
                # If it cannot be read, `Loader` says so to any kernel that then lacks a name.
                with contextlib.suppress(UnreadableFile, SourceError):
                    found = self._run(statement, magic.line)
                yield from found
                continue
            yield replace(statement, binds=statement.binds | self._functions_imported_by(statement))
            if magic and magic.body is not None and magic.name in (*WRITE_A_FILE, "timeit"):
                if magic.name in WRITE_A_FILE:
                    self._written[Path(operands(magic.line)[0])] = magic.body
                # Jupyter keeps none of such a cell's names. But an answer that is nowhere else should count.
                inside = statements_inside(statement, magic)
                if any(is_kernel_name(name) for each in inside for name in each.binds - self._defined):
                    yield from inside

    def _functions_imported_by(self, statement: Statement) -> set[str]:
        """`from mine import *` does not name them."""
        match statement.node:
            case ast.ImportFrom(module=str(module), names=[ast.alias(name="*")]) if self._folder:
                with contextlib.suppress(UnreadableFile):  # it is a library
                    text = read_text(self._folder / f"{module.replace('.', '/')}.py")
                    return set(re.findall(r"^def +([^\W_]\w*)", text, re.MULTILINE))
        return set()

    def _run(self, statement: Statement, line: str) -> list[Statement]:
        name = script_of(line)
        if name in self._written:
            path, text = name, self._written[name]
        elif self._folder is None or (path := self._folder / name).resolve() in self._included:
            return [statement]
        elif path.suffix == ".ipynb":
            self._included.add(path.resolve())
            parsed = _parsed(path, code_cells(read_notebook(path)))
            return [each for cell in parsed.values() for each in self.expanded(cell)]
        else:
            text = read_text(path)
        script = parse(text, str(path))
        if "-i" in line.split():  # it shares the notebook's namespace
            return script
        return [replace(statement, binds=frozenset(name for each in script for name in each.binds))]

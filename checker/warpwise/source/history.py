"""The statements that have run in a namespace: those of a module, or the cells of a live notebook."""

import ast
import functools
import inspect
import linecache
import re
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from types import FrameType
from typing import Any

from warpwise.diagnostics.findings import Finding
from warpwise.diagnostics.terminal import notebook_shell
from warpwise.source.cells import unwrapped
from warpwise.source.statements import Statement, statements_of
from warpwise.source.surroundings import Surroundings

IsExample = Callable[[str], bool]
"""Whether the text of a cell is that of a lesson's example."""


@dataclass(frozen=True, eq=False)
class History:
    statements: list[Statement]  # in the order in which they ran
    position: int  # a kernel sees the names as they stood after this many
    namespace: Mapping[str, Any]  # the values of those names
    surroundings: Surroundings | None = None  # in which they ran, if the checker ran them
    overwritten: frozenset[str] = frozenset()  # names whose values are those of statements that were left out
    doubt: Finding | None = None  # set if a statement that may have mattered could not be run


def history_of(namespace: dict[str, Any], file: str) -> History:
    """For the globals of a function that was defined in `file`."""
    shell = notebook_shell()
    is_live = shell is not None and shell.user_global_ns is namespace
    cells = _cells(shell) if is_live else [_parsed("".join(linecache.getlines(file, namespace)), file)]
    for frame in _running(namespace):
        if frame.f_code.co_name == "<module>" and cells:
            cells[-1] = _so_far(cells[-1], frame.f_code.co_filename, frame.f_lineno)
    statements = [replace(statement) for cell in cells for statement in cell]  # a cell may have run twice
    return History(statements, len(statements), namespace)


def statements_in(file: str) -> list[Statement]:
    """Of a file or a cell that has been loaded, or whose loading has failed."""
    return _parsed("".join(linecache.getlines(file)), file)


def with_running_functions(history: History, namespace: dict[str, Any]) -> History:
    """As if the bodies of the functions that are running now, such as a `main`, lay at the top level."""
    statements, values = list(history.statements), dict(history.namespace)
    for frame in _running(namespace):
        code = frame.f_code
        lines = tuple(linecache.getlines(code.co_filename))
        for statement in _parsed("".join(lines), code.co_filename):
            for node in ast.walk(statement.node):
                if isinstance(node, ast.FunctionDef) and first_line_of(node) == code.co_firstlineno:
                    body = statements_of(node.body, code.co_filename, lines)
                    statements += _so_far(body, code.co_filename, frame.f_lineno)
                    values |= frame.f_locals
    return History(statements, len(statements), values)


def undisturbed(history: History, name: str, rivals: Collection[str], is_example: IsExample) -> History:
    """Without what examples and the cells of `rivals` did to other cells' names after `name` was defined."""
    statements = history.statements
    definitions = [position for position, statement in enumerate(statements) if name in statement.binds]
    if not definitions:
        return history
    own_cell = statements[definitions[-1]].file
    rival_cells = {each.file for each in statements if each.binds.intersection(rivals)} - {own_cell}
    later_cells = {each.file: each.lines for each in statements[definitions[-1] :] if each.file != own_cell}
    rival_cells |= {file for file, lines in later_cells.items() if is_example("\n".join(lines))}
    protected = {bound for each in statements if each.file not in rival_cells for bound in each.binds}
    later = [each for each in statements[definitions[-1] :] if each.file in rival_cells]
    assignments = [each for each in later if not isinstance(each.node, ast.Import | ast.ImportFrom)]
    left_out = {each for each in assignments if each.binds & protected}
    kept = [statement for statement in statements if statement not in left_out]
    overwritten = frozenset(each for statement in left_out for each in statement.binds)
    return replace(history, statements=kept, position=len(kept), overwritten=overwritten)


def first_line_of(definition: ast.FunctionDef) -> int:
    return min([definition.lineno, *(decorator.lineno for decorator in definition.decorator_list)])


def _running(namespace: dict[str, Any]) -> list[FrameType]:
    """The frames whose globals these are, outermost first."""
    frames, frame = [], inspect.currentframe()
    while frame:
        if frame.f_globals is namespace:
            frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def _so_far(statements: list[Statement], file: str, line: int) -> list[Statement]:
    """Those that have at least begun when that line runs."""
    return [each for each in statements if each.file != file or each.node.lineno <= line]


def _cells(shell: Any) -> list[list[Statement]]:
    """Every execution of a cell, in order. One that raised an error is cut short there."""
    # IPython numbers the cells that it keeps in `In`. It compiles others too, as when a program runs them.
    compiled = getattr(shell.compile, "_filename_map", {})
    files = {"".join(linecache.getlines(file)).strip(): file for file in compiled}
    kept = [text.strip() for text in shell.history_manager.input_hist_parsed]
    executions = [(compiled[file], text) for text, file in files.items() if text not in kept]
    executions += enumerate(kept)
    errors = getattr(shell.history_manager, "exceptions", {})  # since IPython 9.1
    cells = []
    for number, text in sorted(executions, key=lambda execution: execution[0]):
        file = files.get(text)
        statements = statements_in(file) if file else []
        if line := _failed_at(errors.get(number)):
            statements = [each for each in statements if _took_effect(each.node, line)]
        cells.append(statements)
    return cells


def _took_effect(statement: ast.stmt, failed_at: int) -> bool:
    """A block that fails has run its earlier lines."""
    is_block = isinstance(statement, ast.If | ast.For | ast.While | ast.With)
    return (statement.lineno if is_block else statement.end_lineno or 0) < failed_at


def _failed_at(error: Mapping[str, Any] | None) -> int | None:
    """IPython keeps a cell's traceback only as coloured text."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", "".join(error["traceback"])) if error else ""
    place = re.search(r"In ?\[\d+\], line (\d+)", text)
    return int(place[1]) if place else None


@functools.lru_cache(maxsize=1024)
def _parsed(text: str, file: str) -> list[Statement]:
    """Shared: do not change it. Text that does not parse has not run."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.parse(text, file).body
    except (SyntaxError, ValueError):
        return []
    statements = statements_of(nodes, file, tuple(text.split("\n")))
    return [part for statement in statements for part in unwrapped(statement)]

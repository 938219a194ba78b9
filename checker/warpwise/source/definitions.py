"""Finds the text of a function's definition, and parses it."""

import ast
import contextlib
import functools
import inspect
import linecache
import weakref
from types import CodeType
from typing import Any

from warpwise.diagnostics.site import SourceError
from warpwise.source.depth import make_room_for
from warpwise.source.texts import text_of

LAMBDA = "<lambda>"  # the name that Python gives to each
Span = tuple[
    int, int, int, int
]  # the line and the column at which an expression starts, and those of its end
_first_block = functools.lru_cache(maxsize=256)(inspect.getblock)
_remembered: weakref.WeakKeyDictionary[CodeType, tuple[str, Any]] = weakref.WeakKeyDictionary()


def remember_source(code: CodeType) -> None:
    """Its file may be edited before the function first runs."""
    with contextlib.suppress(SourceError):
        _remembered[code] = code.co_filename, source_of(code)


def source_of(code: CodeType) -> tuple[tuple[str, ...], int, Span | None]:
    """The lines of a definition, the number of the first, and for a lambda its place in them."""
    if (known := _remembered.get(code)) and known[0] == code.co_filename:
        return known[1]
    with contextlib.suppress(OSError, SyntaxError):
        made = [] if linecache.getlines(code.co_filename) else text_of(code)
        if code.co_name == LAMBDA:
            return _source_of_lambda(code, made or linecache.getlines(code.co_filename))
        text, skipped = (made, code.co_firstlineno - 1) if made else _find_source(code)
        lines = tuple(_first_block(tuple(text[skipped:])))
        if parse_definition(lines, skipped + 1).name == code.co_name:
            return lines, skipped + 1, None
    raise SourceError(
        f"the source of `{code.co_name}` cannot be read from {code.co_filename}: "
        "define it with `def` in a file or a notebook cell, and load it again if the file has changed"
    )


def _find_source(code: CodeType) -> tuple[list[str], int]:
    """`inspect.findsource`, which is slow since it looks through every module, and is seldom needed."""
    linecache.checkcache(code.co_filename)
    text, skipped = linecache.getlines(code.co_filename), code.co_firstlineno - 1
    if skipped < len(text) and text[skipped].lstrip().startswith(("@", "def ")):
        return text, skipped
    return inspect.findsource(code)


def _source_of_lambda(code: CodeType, text: list[str]) -> tuple[tuple[str, ...], int, Span]:
    """A line may have several. This one is the innermost whose body holds all of the code's instructions."""
    # An instruction that stands for no source, such as the one that begins a call, has no width.
    places = [
        ((line, column), (end_line, end_column))
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    ]
    found = None
    for node in ast.walk(ast.parse("".join(text))):  # outer ones first
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno:
            body = _span(node.body)
            if all(body[:2] <= start and end <= body[2:] for start, end in places):
                found = node
    if found is None:
        raise SyntaxError("no such lambda")
    return tuple(text[found.lineno - 1 : found.end_lineno]), found.lineno, _span(found)


def _span(node: ast.expr) -> Span:
    return node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0


@functools.lru_cache(maxsize=256)
def parse_definition(lines: tuple[str, ...], first_line: int) -> ast.FunctionDef:
    # Nesting under `if` keeps the columns of an indented definition, which dedenting would not.
    if lines[0][0].isspace():
        lines = ("if True:\n", *lines)
        first_line -= 1
    node = ast.parse("".join(lines)).body[0]
    make_room_for(node)
    if isinstance(node, ast.If):
        node = node.body[0]
    if not isinstance(node, ast.FunctionDef):
        raise SyntaxError("not a function definition")
    return ast.increment_lineno(node, first_line - 1)


@functools.lru_cache(maxsize=256)
def parse_lambda(lines: tuple[str, ...], span: Span) -> ast.FunctionDef:
    """As a definition that returns the lambda's body, so that nothing else need know of lambdas."""
    first_line, column, _, end_column = span
    encoded = [line.encode() for line in lines]  # columns count bytes
    encoded[-1] = encoded[-1][:end_column]
    encoded[0] = b" " * column + encoded[0][column:]
    node = ast.increment_lineno(
        ast.parse(b"(\n" + b"".join(encoded) + b")", mode="eval").body, first_line - 2
    )
    assert isinstance(node, ast.Lambda)
    definition = ast.parse("def f(): pass").body[0]
    assert isinstance(definition, ast.FunctionDef)
    definition.name, definition.args = LAMBDA, node.args
    definition.body = [ast.copy_location(ast.Return(node.body), node.body)]
    return ast.copy_location(definition, node)

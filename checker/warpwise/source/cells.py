"""Turns a notebook's cell into Python, as IPython does: a magic becomes a call to `get_ipython()`.

IPython itself is not used, since checking does not need Jupyter, and a finding needs the cell's own lines.
"""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace

from warpwise.diagnostics.site import SourceError
from warpwise.source.statements import AWAIT, Statement, lines_of, parse, unparsed

RUN_PYTHON = ("time", "capture", "prun")  # the magics that run their Python once, in the notebook's namespace
_LINE_MAGIC = re.compile(
    r"""(?P<indent>\s*) (?P<targets>\w[\w\s,.]*=\s*)?
    ( %+(?P<name>\w+)                                          # %time, seconds = %timeit
    | [!?](?!=) | (?=[\w.]+\?\??\s*$)                          # !ls, files = !ls, ?name, name??
    | (?P<bare>pip|conda|mamba|cd|ls|run) (?=\s+[\w./~-]) )    # commands that need no %
    \s*""",
    re.VERBOSE,
)
_CELL_MAGIC = re.compile(rf"(\s*%%({'|'.join(RUN_PYTHON)})\b.*)*\s*%%(?P<name>\w+)(?P<line>.*)\n?")
_PROMPT = re.compile(r"^(>>>|\.\.\.)( |$)", re.MULTILINE)
_MOST_MAGICS = 1000


@dataclass(frozen=True)
class Magic:
    name: str  # "!" for a shell command
    line: str  # what follows the name
    body: str | None = None  # the rest of the cell, for a cell magic

    def __str__(self) -> str:
        if self.name == "!":
            return f"!{self.line}"
        return f"{'%' if self.body is None else '%%'}{self.name}"


def parse_cell(text: str, file: str) -> list[Statement]:
    """Keeps the line numbers. An error matters only to a kernel that needs the cell."""
    text = textwrap.dedent(_PROMPT.sub("", text) if text.lstrip().startswith(">>> ") else text)
    written = tuple(lines_of(text + "\n"))
    lines = list(written)
    magic = _CELL_MAGIC.match(text)
    if magic and magic["name"] not in RUN_PYTHON:
        arguments = magic["name"], magic["line"].strip(), text[magic.end() :]
        lines = ["\n"] * text.count("\n", 0, magic.start("name"))
        lines.append(f"get_ipython().run_cell_magic{arguments!r}")
    # Only a line that Python refuses can be a magic: `% 32` may as well continue an expression.
    for _ in range(_MOST_MAGICS):
        try:
            return [replace(each, lines=written) for each in parse("".join(lines), file, AWAIT)]
        except SourceError as error:
            failure = error
        if not (failure.site and _translate_magic(lines, failure.site.line - 1)):
            break
    return [unparsed(text, file, failure)]


def _translate_magic(lines: list[str], index: int) -> bool:
    """Rewrites a magic on that line, or one that is continued onto it. False if there is none."""
    for start in range(min(index, len(lines) - 1), -1, -1):
        if magic := _LINE_MAGIC.match(lines[start]):
            end = start
            while lines[end].rstrip().endswith("\\") and end + 1 < len(lines):
                end += 1
            if end >= index:
                rest = "".join(lines[start : end + 1])[magic.end() :].replace("\\\n", " ").strip()
                python = _python_for(magic["name"] or magic["bare"], rest)
                lines[start] = f"{magic['indent']}{magic['targets'] or ''}{python}\n"
                lines[start + 1 : end + 1] = ["\n"] * (end - start)
                return True
    return False


def _python_for(name: str | None, rest: str) -> str:
    if name is None:
        return f"get_ipython().system({rest!r})"
    if name == "time" and rest and not rest.startswith("-"):
        return rest
    return f"get_ipython().run_line_magic({name!r}, {rest!r})"


def magic_of(node: ast.AST) -> Magic | None:
    """What a call to `get_ipython()` stands for."""
    match node:
        case ast.Expr(value=call):
            return magic_of(call)
        case ast.Call(func=ast.Attribute(value=ast.Call(func=ast.Name(id="get_ipython")), attr=method)):
            texts = [str(each.value) if isinstance(each, ast.Constant) else "" for each in node.args]
            if method in ("system", "getoutput") and texts:
                return Magic("!", texts[0])
            if method in ("run_line_magic", "run_cell_magic") and len(texts) in (2, 3):
                return Magic(*texts)
    return None


def magics_in(statement: Statement) -> list[Magic]:
    calls = (node for node in ast.walk(statement.node) if isinstance(node, ast.Call))
    return list(filter(None, map(magic_of, calls)))


def unwrapped(statement: Statement) -> Iterator[Statement]:
    """In IPython's history and in nbconvert's scripts, the Python of a `%%time` cell is a string."""
    magic = magic_of(statement.node)
    if magic and magic.name in RUN_PYTHON:
        for part in statements_inside(statement, magic):
            yield from () if part.error else unwrapped(part)
    else:
        yield statement


def statements_inside(statement: Statement, magic: Magic) -> list[Statement]:
    file = f"{statement.file}, {magic} on line {statement.node.lineno}"
    return parse_cell(magic.line if magic.body is None else magic.body, file)

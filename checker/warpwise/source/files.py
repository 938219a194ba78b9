"""Reads a kernel from a `.py` file or a notebook."""

import ast
import contextlib
import importlib.util
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from warpwise.source.function import Function, capture
from warpwise.source.site import SourceError
from warpwise.source.statements import Statement, needed_by, parse, run

MAX_BYTES = {".py": 1 << 20, ".ipynb": 64 << 20}
_MAGIC = re.compile(r"^(\s*)(?:\w+\s*=\s*)?[%!?](?!=).*|^(\s*)[\w.]+\?\??$", re.MULTILINE)


class UnreadableFile(Exception):
    """The file cannot be read at all, which says nothing about the answer in it."""


class MissingKernel(SourceError):
    pass


def load_kernel(path: Path, name: str) -> Function:
    """The last definition of `name` in the file, with the nearest bindings above it."""
    content = _read(path)
    with _importing_from(path.parent):
        if path.suffix.lower() == ".ipynb":
            return _from_cells(_code_cells(content, path), name, path.name)
        try:
            text = importlib.util.decode_source(content)
        except (SyntaxError, UnicodeError):
            raise UnreadableFile(f"{path} is not UTF-8 text: save it again with the encoding UTF-8") from None
        return load_text(text, str(path), name)


def load_text(text: str, file: str, name: str) -> Function:
    """Run a script as importing it would, and take its kernel."""
    statements = parse(text, file)
    last = _last_definition(statements, name, Path(file).name)
    namespace = {"__name__": "answer", "__file__": file}
    above: dict[str, object] = {}
    for statement in statements:
        try:
            run(statement, namespace)
        except SourceError as error:
            # A launch of the student's own, further down, is no fault of the kernel's.
            if not (above and error.needs_gpu):
                raise
            break
        if statement is last:
            above = dict(namespace)
    return _captured(above, name, last)


def _from_cells(cells: dict[str, str], name: str, title: str) -> Function:
    """Run only the statements that the kernel needs."""
    statements = []
    for file, text in cells.items():
        try:
            statements += parse(text, file)
        except SourceError:
            statements += _parse_with_magics(text, file)
    last = _last_definition(statements, name, title)
    namespace: dict[str, object] = {"__name__": "answer"}
    above: dict[str, object] = {}
    for statement in needed_by(last, statements):
        run(statement, namespace)
        if statement is last:
            above = dict(namespace)
    return _captured(above, name, last)


def _parse_with_magics(text: str, file: str) -> list[Statement]:
    try:
        return parse(_MAGIC.sub(lambda match: (match[1] or match[2] or "") + "pass", text), file)
    except SourceError as error:
        # The cell matters only if the kernel needs something that it seems to define.
        names = re.findall(r"^(?:def\s+(\w+)|(\w+)\s*=)", text, re.MULTILINE)
        names += [("", name) for name in re.findall(r"^\s+def\s+(\w+_kernel)\b", text, re.MULTILINE)]
        return [Statement(ast.Pass(), file, (), frozenset(map("".join, names)), error)]


def _last_definition(statements: list[Statement], name: str, title: str) -> Statement:
    for statement in reversed(statements):
        if name in statement.binds:
            return statement
    others = sorted(
        {each for statement in statements for each in statement.binds if "kernel" in each.lower()}
    )
    found = f" (it has {', '.join(others[:4])}{', …' * (len(others) > 4)})" if others else ""
    raise MissingKernel(f"{title} does not define `{name}`{found}")


def _captured(namespace: dict[str, object], name: str, definition: Statement) -> Function:
    if name not in namespace:
        raise SourceError(f"`{name}` is not defined when the file is imported", definition.site())
    return capture(namespace[name], namespace)


def _read(path: Path) -> bytes:
    limit = MAX_BYTES.get(path.suffix.lower())
    try:
        if path.is_dir() or (path.exists() and (limit is None or not path.is_file())):
            raise UnreadableFile(f"{path} is not a .py file or an .ipynb notebook")
        if (size := path.stat().st_size) > (limit or 0):
            raise UnreadableFile(f"{path} has {size:,} bytes, but the limit for such a file is {limit:,}")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableFile(f"cannot read {path}: {error.strerror}") from None


def _code_cells(content: bytes, path: Path) -> dict[str, str]:
    try:
        cells = json.loads(content)["cells"]
        return {
            f"{path}, cell {number}": "".join(cell["source"])
            for number, cell in enumerate(cells, 1)
            if cell["cell_type"] == "code"
        }
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise UnreadableFile(f"{path} is not a valid notebook: {cause}") from None


@contextlib.contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let the file import its neighbours, and forget them afterwards: another folder has its own."""
    folder, known = folder.resolve(), set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        for name in set(sys.modules) - known:
            if Path(vars(sys.modules[name]).get("__file__") or "/").parent == folder:
                del sys.modules[name]

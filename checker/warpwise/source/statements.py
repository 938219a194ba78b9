"""The top-level statements of a student's file or notebook cell, and the names that each binds."""

import __future__

import ast
import io
import linecache
import re
import warnings
from dataclasses import dataclass
from types import CodeType

from warpwise.diagnostics.site import Site, SourceError
from warpwise.source.depth import make_room_for
from warpwise.source.scopes import bound

AWAIT = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT  # as in a notebook
LEAST_LIKENESS = 0.75  # of a misspelt name to the right one, as `difflib` measures it
_LEFT_OVER = {
    ("<<<<<<<", "=======", ">>>>>>>"): "this line marks a git merge conflict, and is not Python",
    ("```",): "this line belongs to Markdown, and is not Python",
}


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    file: str
    lines: tuple[str, ...]
    binds: frozenset[str]
    error: SourceError | None = None  # set if this stands for a file or a cell that does not parse

    def site(self, line: int | None = None) -> Site:
        line = line or self.node.lineno
        return Site(self.file, line, self.lines[line - 1].rstrip())

    def compiled(self, namespace: dict[str, object]) -> CodeType:
        """A statement is compiled alone, so only the namespace tells of a `__future__` import above it."""
        lazy = __future__.annotations
        flags = AWAIT | (lazy.compiler_flag if namespace.get("annotations") is lazy else 0)
        with warnings.catch_warnings(action="ignore"):
            return compile(ast.Module([self.node], []), self.file, "exec", flags, dont_inherit=True)


def parse(text: str, file: str, flags: int = 0) -> list[Statement]:
    lines = lines_of(text + "\n")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, file)
            make_room_for(tree)
            compile(tree, file, "exec", flags, dont_inherit=True)  # finds a stray `return`, and the like
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = min(getattr(error, "lineno", None) or 1, len(lines))
        is_too_deep = isinstance(error, RecursionError | MemoryError)
        cause = "an expression is nested too deeply" if is_too_deep else getattr(error, "msg", error)
        site = Site(file, line, lines[line - 1].rstrip())
        cause = next((_LEFT_OVER[mark] for mark in _LEFT_OVER if site.text.lstrip().startswith(mark)), cause)
        raise SourceError(f"syntax error: {cause}", site) from None
    remember(text, file)
    return statements_of(tree.body, file, tuple(lines))


def lines_of(text: str) -> list[str]:
    """As Python counts them. `str.splitlines` would also split at a form feed."""
    return io.StringIO(text, newline=None).readlines()


def remember(text: str, file: str) -> None:
    """`inspect` finds a function's source here. With no modification time, the entry is never reloaded."""
    linecache.cache[file] = (len(text), None, lines_of(text + "\n"), file)


def statements_of(nodes: list[ast.stmt], file: str, lines: tuple[str, ...]) -> list[Statement]:
    return [Statement(node, file, lines, frozenset(bound(node))) for node in nodes]


def is_kernel_name(name: str) -> bool:
    """As the course names its puzzles' kernels."""
    return name.endswith("_kernel")


def unparsed(text: str, file: str, error: SourceError) -> Statement:
    """Stands for text that does not parse, and binds the names that it seems to define."""
    patterns = r"^def\s+(\w+)", r"^(\w+)\s*=", r"^[^\S\n]+def\s+(\w+_kernel)\b"  # the last is indented
    names = frozenset(name for pattern in patterns for name in re.findall(pattern, text, re.MULTILINE))
    return Statement(ast.Pass(), file, (), names, error)

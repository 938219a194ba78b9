"""What a statement may change without naming it as a target, as `heappush(TABLE, 1)` and `seed(0)` do.

Spelling cannot tell, so this goes by values: a statement may change any *mutable* thing that it mentions.
Things that have no name in the file get one here, such as `<random>` or `<file steps.txt>`.
"""

import ast
import enum
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from types import BuiltinFunctionType, EllipsisType, FunctionType, ModuleType, NoneType

import numpy as np

from warpwise.source.cells import magics_in
from warpwise.source.changes import callee
from warpwise.source.jitted import is_jitted
from warpwise.source.scopes import host_bodies, read
from warpwise.source.shell import CHANGE_THE_SURROUNDINGS
from warpwise.source.statements import Statement
from warpwise.source.surroundings import is_students

EVERYTHING = "<everything>"  # what any statement may depend on: the namespace, the folder, the import path
_SHARED_STATE = {
    r"(numpy\.)?random\b|torch\.(manual_seed|rand)": "<random>",
    r"sys\.(path|modules)\b|site\.addsitedir|os\.(chdir|environ|putenv)": EVERYTHING,
    r"(globals|locals|vars|exec)$": EVERYTHING,
}
_FILE_NAME = re.compile(r"[^\n]*\w\.[A-Za-z]\w{0,4}")
_PLAIN_DATA = (int, float, complex, str, bytes, range, slice, frozenset, NoneType, EllipsisType, PurePath)
_IMMUTABLE = (*_PLAIN_DATA, np.generic, np.dtype, np.ufunc, enum.Enum, enum.EnumType)


class Effects:
    def __init__(self, statements: Sequence[Statement]) -> None:
        self._imported: dict[str, str] = {}  # the dotted name of what each import binds
        for node in (node for statement in statements for node in ast.walk(statement.node)):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    path = alias.name if alias.asname else alias.name.partition(".")[0]
                    self._imported[alias.asname or path] = path
            elif isinstance(node, ast.ImportFrom):
                self._imported |= {
                    each.asname or each.name: f"{node.module}.{each.name}" for each in node.names
                }
        self.mentioned = {statement: self._mentioned_by(statement) for statement in statements}

    def _mentioned_by(self, statement: Statement) -> set[str]:
        """Also by the functions that it defines. A kernel's body changes nothing until it is launched."""
        if _only_looks(statement.node):
            return set()
        things = read(statement.node, host_bodies)
        for node in _host_nodes(statement.node):
            things.update(self._unnamed(node))
        for magic in magics_in(statement):
            if magic.name in CHANGE_THE_SURROUNDINGS:
                things.add(EVERYTHING)
            elif magic.name == "timeit":
                things.update(re.findall(r"\w+", f"{magic.line} {magic.body}"))
        return things

    def exposed(self, statement: Statement, namespace: dict[str, object]) -> set[str]:
        """Once it has run: the things that it uses or makes, and that other statements could change."""
        mentioned = self.mentioned[statement]
        things = {each for each in mentioned if each.startswith(("<random", "<file"))}
        for name in (mentioned | statement.binds) & namespace.keys():
            if is_mutable(namespace[name]):
                things.add(name)
            if name in self._imported:
                things.update(self._ways_into(self._module_of(name), namespace))
        # Another function may assign a name that is global, and a statement may delete one.
        return things | {f"<name {name}>" for name in statement.binds}

    def _module_of(self, name: str) -> str:
        return self._imported[name].partition(".")[0]

    def _ways_into(self, module: str, namespace: dict[str, object]) -> Iterator[str]:
        """The names through which a module of the student's own can be changed."""
        if is_mutable(sys.modules.get(module)):
            for name in self._imported:
                is_plain_data = name in namespace and isinstance(namespace[name], _PLAIN_DATA)
                if self._module_of(name) == module and not is_plain_data:
                    yield name

    def _unnamed(self, node: ast.AST) -> Iterator[str]:
        match node:
            case ast.Global(names=names):
                yield from (f"<name {name}>" for name in names)
            case ast.Name(id=name, ctx=ast.Del()):
                yield f"<name {name}>"
            case ast.alias(name="*") | ast.ImportFrom(module="__future__"):
                yield EVERYTHING
            case ast.Constant(value=str(text)) if _FILE_NAME.fullmatch(text):
                yield file_named(text)
            case ast.Name() | ast.Attribute():
                root, dot, rest = ast.unparse(node).partition(".")
                if rest and root in self._imported and isinstance(node.ctx, ast.Store):
                    yield f"<name {root}>"
                path = self._imported.get(root, root) + dot + rest
                yield from (state for pattern, state in _SHARED_STATE.items() if re.match(pattern, path))


def file_named(path: str) -> str:
    return f"<file {PurePath(path).name}>"


def is_mutable(value: object) -> bool:
    """A plain function is not, though calling it may change what it mentions."""
    if isinstance(value, tuple):
        return any(map(is_mutable, value))
    if isinstance(value, str | PurePath):
        return bool(_FILE_NAME.fullmatch(str(value)))  # it stands for a file
    if isinstance(value, _IMMUTABLE) or is_jitted(value):
        return False
    if isinstance(value, ModuleType):
        return is_students(vars(value).get("__file__") or "")
    if isinstance(value, BuiltinFunctionType):  # perhaps a method, such as `TABLE.append`
        return is_mutable(value.__self__)
    owner = getattr(value, "__module__", None) or type(value).__module__
    if owner.partition(".")[0] in ("numba", "warpwise", "ml_dtypes"):  # types, layouts and instructions
        return False
    if isinstance(value, FunctionType):
        has_state = bool(value.__closure__ or vars(value)) or is_mutable(value.__defaults__)
        return has_state and is_students(value.__code__.co_filename)
    return not (isinstance(value, type) and owner in ("builtins", "numpy"))


def _only_looks(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Call() as call) if callee(call) in ("check", "show", "print"):
            calls = [node for node in ast.walk(call) if isinstance(node, ast.Call | ast.Starred)]
            return calls == [call]
    return False


def _host_nodes(statement: ast.stmt) -> Iterator[ast.AST]:
    pending: list[ast.AST] = [statement]
    for node in pending:  # which grows as it is walked
        if not isinstance(node, ast.FunctionDef) or host_bodies(node):
            yield node
            pending += ast.iter_child_nodes(node)

"""Which names a statement changes in place, as `TABLE.append(1)` does, or by a function that it calls."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from warpwise.source.scopes import bound, declared_outside, host_bodies, in_scope, locals_of

_CHANGE_THEIR_OBJECT = {
    *("append", "appendleft", "extend", "insert", "pop", "popleft", "remove", "reverse", "rotate", "sort"),
    *("add", "clear", "discard", "popitem", "setdefault", "update", "fill", "put", "resize", "setflags"),
}
_CHANGE_THEIR_ARGUMENT = {
    *("at", "copyto", "fill_diagonal", "place", "put", "putmask", "shuffle"),
    *("heapify", "heappop", "heappush", "insort", "register_jitable", "setattr", "setitem"),
}


class Changes:
    """Goes by spelling alone, so it misses a change that is made through another name for the same object."""

    def __init__(self, program: Iterable[ast.stmt]) -> None:
        self._functions: dict[str, list[ast.FunctionDef]] = defaultdict(list)  # and methods, by name
        self._modules: set[str] = set()
        self._by_call: dict[ast.FunctionDef, set[str]] = {}
        pending: list[ast.AST] = list(program)
        for node in pending:  # which grows as it is walked
            if isinstance(node, ast.Import):
                self._modules.update(bound(node))
            elif isinstance(node, ast.FunctionDef):
                if not host_bodies(node):
                    continue
                self._functions[node.name].append(node)
            pending += [child for child in ast.iter_child_nodes(node) if not isinstance(child, ast.expr)]

    def of(self, statement: ast.AST) -> set[str]:
        names = set[str | None]()
        for node in in_scope(statement):
            match node:
                case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store()):
                    names.add(_root(node))
                case ast.Call():
                    names.update(self._of_call(node))
        return {name for name in names - self._modules if name}

    def is_defined(self, name: str) -> bool:
        """Whether the program has a function or a method of that name."""
        return name in self._functions

    def _of_call(self, call: ast.Call) -> Iterator[str | None]:
        name = callee(call)
        receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
        if name in _CHANGE_THEIR_OBJECT:
            yield from map(_root, receiver)
        if name in _CHANGE_THEIR_ARGUMENT:
            yield from map(_root, call.args[:1])
        yield from (_root(keyword.value) for keyword in call.keywords if keyword.arg == "out")
        for function in self._functions.get(name, ()):
            changed = self._of_body(function)
            yield from changed - locals_of(function)
            parameters = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
            passed = list(zip(parameters, [*receiver, *call.args], strict=False))
            passed += [(keyword.arg or "", keyword.value) for keyword in call.keywords]
            yield from (_root(argument) for parameter, argument in passed if parameter in changed)

    def _of_body(self, function: ast.FunctionDef) -> set[str]:
        if function not in self._by_call:
            self._by_call[function] = set()  # which a recursive call finds
            assigned = {name for line in function.body for name in bound(line)} & declared_outside(function)
            self._by_call[function] = assigned.union(*map(self.of, function.body))
        return self._by_call[function]


def callee(call: ast.Call) -> str:
    """`f`, for `f(…)` and for `x.f(…)`."""
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def _root(node: ast.expr) -> str | None:
    """`a`, for `a[0].b`."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None

"""Which names a piece of Python reads and assigns, by Python's rules of scope."""

import ast
import functools
import re
from collections.abc import Callable, Iterable, Iterator

Definition = ast.FunctionDef | ast.Lambda
Entered = Callable[[Definition], bool]
"""Whether the body of a function counts. It runs when the function is called, not when it is defined."""


def every_body(_: Definition) -> bool:
    return True


def host_bodies(function: Definition) -> bool:
    """All but those of kernels and device functions, which Python never runs."""
    decorators = map(ast.unparse, getattr(function, "decorator_list", ()))
    return not any("cuda.jit" in decorator for decorator in decorators)


def lambda_bodies(function: Definition) -> bool:
    """A lambda is often called by the statement that holds it, as in `map(lambda …)`."""
    return isinstance(function, ast.Lambda)


@functools.lru_cache(maxsize=256)
def outside_names(tree: ast.FunctionDef) -> tuple[str, ...]:
    """The names that the body takes from its surroundings, also for the functions inside it."""
    return tuple(sorted(read_by_body(tree, every_body)))


def read(node: ast.AST, entered: Entered) -> set[str]:
    """The names that it may read before it has assigned them."""
    match node:
        case ast.Name(id=name, ctx=ast.Load()):
            return {name}
        case ast.BinOp():
            terms: list[ast.AST] = []
            while isinstance(node, ast.BinOp):  # a long sum is nested too deeply for recursion
                terms.append(node.right)
                node = node.left
            return _read_by_all([node, *terms], entered)
        case ast.AugAssign(target=ast.Name(id=name)):
            return {name} | read(node.value, entered)
        case ast.FunctionDef() | ast.Lambda():
            header = _read_by_all([*getattr(node, "decorator_list", ()), node.args], entered)
            return header | read_by_body(node, entered) if entered(node) else header
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            variables = {name for loop in node.generators for name in bound(loop.target)}
            inside = _read_by_all(ast.iter_child_nodes(node), entered) - variables
            return inside | read(node.generators[0].iter, entered)
        case ast.For():
            inside = _read_in_turn(node.body, entered) - set(bound(node.target))
            return inside | _read_by_all([node.target, node.iter, *node.orelse], entered)
        case ast.If() | ast.While():
            branches = _read_in_turn(node.body, entered) | _read_in_turn(node.orelse, entered)
            return branches | read(node.test, entered)
        case (
            ast.Call(func=ast.Name(id="eval" | "exec"), args=[ast.Constant(value=str(text)), *_])
            | ast.Call(
                func=ast.Attribute(value=ast.Call(func=ast.Name(id="globals")), attr="get"),
                args=[ast.Constant(value=str(text)), *_],
            )
            | ast.Subscript(
                value=ast.Call(func=ast.Name(id="globals")),
                slice=ast.Constant(value=str(text)),
                ctx=ast.Load(),
            )
        ):
            return set(re.findall(r"[^\W\d]\w*", text))
    return _read_by_all(ast.iter_child_nodes(node), entered)


def _read_by_all(nodes: Iterable[ast.AST], entered: Entered) -> set[str]:
    return {name for node in nodes for name in read(node, entered)}


def _read_in_turn(block: list[ast.stmt], entered: Entered) -> set[str]:
    names, assigned = set[str](), set[str]()
    for statement in block:
        names |= read(statement, entered) - assigned
        assigned |= surely_bound(statement)
    return names


def read_by_body(function: Definition, entered: Entered) -> set[str]:
    body = function.body if isinstance(function.body, list) else [function.body]
    return _read_by_all(body, entered) - locals_of(function)


def locals_of(function: Definition) -> set[str]:
    parameters = {node.arg for node in ast.iter_child_nodes(function.args) if isinstance(node, ast.arg)}
    body = function.body if isinstance(function.body, list) else [function.body]
    return (parameters | {name for line in body for name in bound(line)}) - declared_outside(function)


def declared_outside(function: Definition) -> set[str]:
    """The names in its own `global` and `nonlocal` statements."""
    body = function.body if isinstance(function.body, list) else []
    nodes = (node for line in body for node in in_scope(line))
    return {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}


def in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but without what is local to a function, a class or a comprehension in it."""
    pending = [node]
    for each in pending:  # which grows as it is walked
        yield each
        if not isinstance(each, Definition | ast.AsyncFunctionDef | ast.ClassDef | ast.comprehension):
            pending += ast.iter_child_nodes(each)


def bound(node: ast.AST) -> Iterator[str]:
    """The names that it may assign, define or import."""
    nodes = list(in_scope(node))
    only_annotated = [each.target for each in nodes if isinstance(each, ast.AnnAssign) and not each.value]
    for each in nodes:
        match each:
            case ast.Name() if each in only_annotated:
                pass
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
                yield name
            case ast.MatchAs(name=str(name)) | ast.AsyncFunctionDef(name=name):
                yield name
            case ast.alias():
                yield each.asname or each.name.partition(".")[0]


def surely_bound(statement: ast.stmt) -> set[str]:
    """Those that it binds whichever way it branches."""

    def of(block: list[ast.stmt]) -> set[str]:
        return {name for each in block for name in surely_bound(each)}

    match statement:
        case ast.If():
            return of(statement.body) & of(statement.orelse)
        case ast.Try():
            return of(statement.body).intersection(*(of(handler.body) for handler in statement.handlers))
        case ast.With():
            return of(statement.body)
        case ast.For() | ast.While() | ast.Match():
            return set()
    return set(bound(statement))

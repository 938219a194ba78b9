"""Lowers the functions and lambdas that are defined inside a kernel, and their calls.

numba pastes such a function in wherever it is called, so it reads and assigns the variables around it as
they are at that moment. One that is passed to a device function *escapes*: it is compiled by itself,
and can keep only constants.
"""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, NoReturn

from warpwise.diagnostics.wording import plural
from warpwise.sim.frontend import scopes
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.context import Frame
from warpwise.sim.frontend.scopes import Scope
from warpwise.sim.frontend.unification import Variables, identical
from warpwise.sim.values import Fixed, Group, Scalar, Static, Value
from warpwise.source.function import Function

FUNCTION: Final = "closure"  # the kind of a group that holds a `Closure`, and then its defaults


@dataclass(frozen=True)
class Closure:
    """An inner function, and where it was defined: the fields of that `Frame`."""

    tree: ast.FunctionDef
    function: Function
    scope: Scope
    prefix: str


def define(builder: Builder, tree: ast.FunctionDef, defaults: tuple[Value, ...]) -> Value:
    frame = builder.frame
    if tree.args.kwarg or any(tree.args.kw_defaults):
        _refuse_stars(builder)
    for name in sorted(scopes.free_names(tree) & scopes.own_names(frame.scope.tree)):
        has_value = frame.scope.key(name) in frame.variables
        if has_value or scopes.is_assigned_above(name, tree.lineno, frame.scope.tree):
            continue
        if name == tree.name:
            builder.refuse(f"`{name}` calls itself, which an inner function cannot do", "Write a loop.")
        advice = f"numba-cuda needs that first. Move the function down, or make `{name}` a parameter."
        builder.refuse(f"this function uses `{name}`, which no line above it gives a value", advice)
    return Group((Static(Closure(tree, frame.function, frame.scope, frame.prefix)), *defaults), FUNCTION)


def _refuse_stars(builder: Builder) -> NoReturn:
    builder.refuse(
        "`*` and `**` do not work among the parameters of an inner function", "Give it plain parameters."
    )


def call(
    builder: Builder, callee: Group, arguments: Sequence[Value], keywords: Variables, label: str
) -> Value:
    code, *defaults = callee.items
    assert isinstance(code, Static)
    closure: Closure = code.value
    caller, tree = builder.frame, closure.tree
    if caller.is_inside(closure.function, tree):
        builder.refuse(f"`{label}` calls itself, which an inner function cannot do", "Write a loop.")
    escaped = caller.prefix != closure.prefix
    if not escaped:
        _require_plain_call(builder, tree)
    parameters = _parameters(builder, tree, arguments, keywords, defaults, label)
    if not escaped:
        _require_pasted_rightly(builder, parameters, (*arguments, *defaults), keywords, label)
    path = f"{caller.path if escaped else caller.scope.path}{tree.name}@{id(builder.node):x}/"
    around = _captured_constants(builder, closure) if escaped else caller.variables
    scope = Scope(tree, path, closure.scope)
    frame = Frame(closure.function, scope, closure.prefix, caller, builder.site, _outside(around, path))

    builder.frame = frame
    reassigned = scopes.Names().union(*map(scopes.assigned_names, tree.body))
    for name, value in parameters.items():
        builder.bind(name, value)
        if isinstance(value, Scalar) and value.fixed is Fixed.FROZEN and name not in reassigned:
            frame.variables[path + name] = value  # once it is pasted in, this can rule out a branch
    result = builder.lower_call()
    if not escaped:
        # A function that it returns may still need its variables.
        caller.variables = frame.variables if isinstance(result, Group) else _outside(frame.variables, path)
    return result


def _outside(variables: Variables, path: str) -> Variables:
    """All but those of the call at `path`."""
    return {key: value for key, value in variables.items() if not key.startswith(path)}


def _parameters(
    builder: Builder,
    tree: ast.FunctionDef,
    arguments: Sequence[Value],
    keywords: Variables,
    defaults: Sequence[Value],
    label: str,
) -> Variables:
    """As Python binds them."""
    names = [each.arg for each in (*tree.args.posonlyargs, *tree.args.args, *tree.args.kwonlyargs)]
    meant = dict(zip(reversed(names), reversed(defaults), strict=False))
    meant |= dict(zip(names, arguments, strict=False)) | keywords
    surplus = arguments[len(names) :] if tree.args.vararg else ()
    if set(meant) != set(names) or len(arguments) - len(surplus) + len(keywords) > len(names):
        takes = f"`{label}` takes {plural(len(names), 'argument')} ({', '.join(names)})"
        builder.refuse(f"{takes}, but it is given {len(arguments) + len(keywords)}")
    starred = {tree.args.vararg.arg: Group(tuple(surplus))} if tree.args.vararg else {}
    return {name: meant[name] for name in names} | starred


def _require_plain_call(builder: Builder, tree: ast.FunctionDef) -> None:
    node = builder.node
    if isinstance(node, ast.Call) and any(isinstance(argument, ast.Starred) for argument in node.args):
        builder.refuse("`*` does not work in a call of an inner function", "Write each argument out.")
    if tree.args.vararg:
        builder.move_to(tree)
        _refuse_stars(builder)


def _require_pasted_rightly(
    builder: Builder, meant: Variables, given: Sequence[Value], keywords: Variables, label: str
) -> None:
    """numba-cuda puts all the defaults after the arguments and ignores keywords, which Python does not."""
    names = list(meant)
    passed = dict(zip(names, given, strict=False))
    advice = "Pass every argument by position, or make it a device function outside the kernel."
    if len(passed) < len(names):
        builder.refuse("an inner function cannot be given arguments by keyword", advice)
    for name in names:
        if identical(passed[name], meant[name]):
            continue
        if name in keywords:
            why = "numba-cuda silently ignores the keywords in a call of an inner function."
        else:
            why = "numba-cuda mixes up the defaults of an inner function if a call leaves out only some."
        builder.fail(f"on a card, `{label}` would get the wrong value for `{name}`", f"{why} {advice}")


def _captured_constants(builder: Builder, closure: Closure) -> Variables:
    home: Frame | None = builder.frame
    while home and home.prefix != closure.prefix:
        home = home.caller
    captured: Variables = {}
    for name in sorted(scopes.free_names(closure.tree)):
        if key := closure.scope.key(name):
            value = home.variables.get(key) if home else None
            if not (isinstance(value, Scalar) and value.fixed):
                summary = f"an inner function that is handed to another function cannot use `{name}`"
                builder.refuse(summary, f"There it can keep only constants. Make `{name}` a parameter.")
            captured[key] = value
    return captured

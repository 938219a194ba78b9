"""Lowers `raise` and `assert`. On a card the thread stops, and only `debug=True` tells the host."""

import ast
import builtins
import os
from typing import Any

from warpwise.sim import ir
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.context import spell
from warpwise.sim.frontend.expressions import lower, lower_condition
from warpwise.sim.frontend.kinds import is_group, is_text
from warpwise.sim.numeric import BOOL
from warpwise.sim.values import Name, Scalar, Static, Value, constant, describe, is_none


def lower_assert(builder: Builder, node: ast.Assert) -> None:
    holds = lower_condition(builder, node.test)
    exception = raised(builder, AssertionError, [node.msg] if node.msg else [])
    builder.require(holds, "error", f"`assert {spell(node.test)}` fails", _outcome(builder), raises=exception)


def lower_raise(builder: Builder, node: ast.Raise) -> None:
    if node.cause:
        builder.refuse("`raise … from` does not work inside a kernel")
    exception = None
    if isinstance(node.exc, ast.Call):
        exception = raised(builder, _exception_class(builder, node.exc.func), node.exc.args)
    elif node.exc:
        exception = raised(builder, _exception_class(builder, node.exc), [])
    summary = f"the kernel reaches `{spell(node)}`"
    builder.require(constant(False, BOOL), "error", summary, _outcome(builder), raises=exception)
    builder.terminate(ir.Exit(builder.site))


def _outcome(builder: Builder) -> str:
    if builder.kernel.options.get("debug"):
        return ""
    return "On a card the thread would stop there in silence, since the kernel lacks `debug=True`."


def _exception_class(builder: Builder, node: ast.expr) -> type[BaseException]:
    value = lower(builder, node)
    found = getattr(builtins, value.path, None) if isinstance(value, Name) else None
    if isinstance(value, Static):
        found = value.value
    if not (isinstance(found, type) and issubclass(found, BaseException)):
        builder.refuse(f"`{spell(node)}` is {describe(value)}, which cannot be raised")
    return found


def raised(builder: Builder, kind: type[BaseException], arguments: list[ast.expr]) -> ir.Raised:
    """An exception that says which line it is from."""
    site, name = builder.site, builder.frame.scope.tree.name
    location = f"In function {name!r}, file {os.path.abspath(site.file)}, line {site.line}, "
    return ir.Raised(kind, tuple(_as_python(builder, lower(builder, each)) for each in arguments), location)


def _as_python(builder: Builder, value: Value) -> Any:
    if is_text(value) or is_none(value):
        assert isinstance(value, Static)
        return value.value
    if is_group(value, "tuple"):
        return tuple(_as_python(builder, item) for item in value.items)
    if not (isinstance(value, Scalar) and value.foldable):
        builder.refuse("an exception in a kernel can carry only constants", "`print` the value before it.")
    return value.known.item()

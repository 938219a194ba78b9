"""Lowers an expression to a typed `Value`. Only its effects, such as loads and calls, emit operations."""

import ast
import functools
from collections.abc import Callable, Iterable
from dataclasses import replace
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from warpwise.sim.frontend import closures, elements, names, overloads, records, scopes, sequences, strings
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.context import how_to_get_a_number, spell
from warpwise.sim.frontend.kinds import is_group, is_staged, is_text, items_of
from warpwise.sim.frontend.library import attributes, builtins, registry, staged
from warpwise.sim.frontend.library.views import address_of
from warpwise.sim.frontend.names import from_python
from warpwise.sim.frontend.operators import compare, fold_constants, negate, operate, truth
from warpwise.sim.numeric import BOOL, F64, I64
from warpwise.sim.values import (
    TENSOR_MAP,
    Array,
    Fixed,
    Group,
    Name,
    Scalar,
    Static,
    Value,
    constant,
    describe,
    is_none,
)
from warpwise.source.function import Function
from warpwise.source.jitted import overloads_of

_NO_HEAP = "A kernel cannot allocate memory. Use a tuple, or `cuda.local.array(size, dtype)`."
_REFUSED = {
    (ast.List, ast.ListComp): ("a list", _NO_HEAP),
    (ast.Dict, ast.DictComp): ("a dict", _NO_HEAP),
    (ast.Set, ast.SetComp): ("a set", _NO_HEAP),
    (ast.GeneratorExp,): ("a generator", "Write a `for` loop."),
    (ast.Yield,): ("`yield`", "Write a `for` loop."),
    (ast.JoinedStr,): ("an f-string", 'Give `print` the pieces: `print("i =", i)`.'),
}


def lower(builder: Builder, node: ast.expr) -> Value:
    outer = builder.move_to(node)
    folded = fold_constants(node)
    if folded is None:
        handler = _HANDLERS.get(type(node), _unknown)
        value = builder.frame.typing.widen(node, handler(builder, node))
    else:
        value = from_python(builder, folded, "")
    is_computed = isinstance(value, Scalar) and value.known is None and not isinstance(node, ast.Name)
    if is_computed and scopes.has_nonlocal(builder.frame.function.tree):
        value = builder.materialise(value)  # a call later in the line may change what it is computed from
    builder.site, builder.node = outer
    return value


def lower_condition(builder: Builder, node: ast.expr) -> Scalar:
    """The truth of `node`. Unlike its value, this needs no common type for the sides of `and`."""
    if isinstance(node, ast.BoolOp):
        sides: list[Scalar] = []

        def lower_side(builder: Builder, side: ast.expr) -> Scalar:
            sides.append(lower_condition(builder, side))
            return sides[-1]

        outcome = truth(builder, _short_circuit(builder, node.op, node.values, lower_side))
        decides = sides[-1].fixed is Fixed.FROZEN and bool(sides[-1].known) == isinstance(node.op, ast.Or)
        return sides[-1] if decides else outcome  # `x and False` rules out a branch, as `False` does
    outer = builder.move_to(node)
    value = _lower_tested(builder, node)
    condition = truth(builder, strings.length(value) if strings.is_string(value) else value)
    builder.site, builder.node = outer
    return condition


def _lower_tested(builder: Builder, node: ast.expr) -> Value:
    """To prune a branch, numba looks through a variable to its constant, unless that is an argument."""
    frame, value = builder.frame, lower(builder, node)
    if not (isinstance(node, ast.Name) and isinstance(value, Scalar) and value.fixed):
        return value
    is_argument = frame.compiled_in is frame and frame.parameters.get(node.id) is value
    return value if is_argument else replace(value, fixed=Fixed.FROZEN)


def lower_iterable(builder: Builder, node: ast.expr) -> Value:
    """What follows `in`. Python turns a list written there into a tuple."""
    return Group(_lower_all(builder, node.elts)) if isinstance(node, ast.List) else lower(builder, node)


def make_function(builder: Builder, node: ast.FunctionDef | ast.Lambda) -> Value:
    return closures.define(builder, scopes.definition(node), _lower_all(builder, node.args.defaults))


def assign_inline(builder: Builder, node: ast.NamedExpr) -> Value:
    builder.bind(node.target.id, lower(builder, node.value))
    return names.resolve(builder, node.target.id)


def _walrus(builder: Builder, node: ast.NamedExpr) -> Value:
    """numba-cuda loses a value that `:=` has just named, unless a variable or a branch gave it."""
    is_variable = isinstance(node.value, ast.Name) and builder.frame.scope.key(node.value.id)
    if not is_variable and not isinstance(node.value, ast.IfExp | ast.BoolOp):
        advice = f"Write `{node.target.id} = {spell(node.value)}` on a line of its own."
        builder.refuse("numba-cuda cannot compile `:=` inside a larger expression or a condition", advice)
    return assign_inline(builder, node)


def _lower_all(builder: Builder, nodes: Iterable[ast.expr]) -> tuple[Value, ...]:
    values: list[Value] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            values += items_of(lower(builder, node.value))
        else:
            values.append(lower(builder, node))
    return tuple(values)


def _unknown(builder: Builder, node: ast.expr) -> Value:
    for kinds, (what, advice) in _REFUSED.items():
        if isinstance(node, kinds):
            if builder.has_heap and isinstance(node, ast.List | ast.ListComp | ast.JoinedStr):
                builder.unsupported(what)
            builder.refuse(f"{what} does not work inside a kernel", advice)
    builder.unsupported(f"`{spell(node)}`")


def _slice(builder: Builder, node: ast.Slice) -> Value:
    bounds = (node.lower, node.upper, node.step)
    return Group(tuple(lower(builder, bound) if bound else Static(None) for bound in bounds), "slice")


def _subscript(builder: Builder, node: ast.Subscript) -> Value:
    return get_item(builder, lower(builder, node.value), lower(builder, node.slice), spell(node.value))


def get_item(builder: Builder, owner: Value, index: Value, label: str) -> Value:
    """`owner[index]`. Here and elsewhere, a `label` is how the source spells a thing, for messages."""
    owner = sequences.for_indexing(owner)
    if isinstance(owner, Array):
        return elements.get(builder, owner, index, label)
    if is_staged(owner):
        return staged.special_method(builder, owner, "__getitem__", label, index)
    if isinstance(owner, Static) and names.is_enum(owner.value) and isinstance(index, Static):
        return names.member(builder, owner.value, index.value, f"{label}[{index.value!r}]")
    if isinstance(owner, Scalar) or is_group(owner, "range", TENSOR_MAP, *sequences.ITERATORS):
        builder.refuse(f"`{label}` is {describe(owner)}, which cannot be indexed", how_to_get_a_number(owner))
    if isinstance(owner, Group) and is_group(index, "slice"):
        if any(isinstance(bound, Scalar) and not bound.fixed for bound in index.items):
            builder.refuse("a tuple can be sliced only by constants")
        start, stop, step = (bound.known if isinstance(bound, Scalar) else None for bound in index.items)
        return Group(owner.items[start:stop:step])
    return sequences.item(builder, owner, builder.integer(index, "an index"), label)


@registry.function("operator.getitem")
def _operator_getitem(builder: Builder, owner: Value, index: Value) -> Value:
    return get_item(builder, owner, index, registry.first_label(builder))


def _attribute(builder: Builder, node: ast.Attribute) -> Value:
    owner, name = lower(builder, node.value), node.attr
    if overloaded := overloads.member(builder, owner, name):
        return overloaded
    match owner:
        case Name(path=path):
            return registry.member(builder, f"{path}.{name}")
        case Group(fields=fields, items=items) if name in fields:
            return items[fields.index(name)]
        case Array(dtype=dtype) if records.is_record(owner) or (
            name in (dtype.names or ()) and not attributes.has(owner, name)
        ):
            return elements.get(builder, owner, Static(name), spell(node.value))
        case Static(value=namespace) if isinstance(
            namespace, ModuleType | np.finfo | np.iinfo
        ) or names.is_enum(namespace):
            return names.member(builder, namespace, name, spell(node))
    return attributes.attribute(builder, owner, name)


def _call(builder: Builder, node: ast.Call) -> Value:
    callee = lower(builder, node.func)
    arguments = _lower_all(builder, node.args)
    if any(keyword.arg is None for keyword in node.keywords):
        builder.refuse("`**` in a call does not work inside a kernel")
    keywords = {str(keyword.arg): lower(builder, keyword.value) for keyword in node.keywords}
    label = spell(node.func)
    match callee:
        case Name(path=path):
            return registry.call(builder, path, arguments, keywords, label)
        case Group(kind="method", items=(Name(path=path), owner)):
            return registry.call(builder, path, arguments, keywords, label, owner)
        case Static(value=Function() as helper):
            return builder.inline(helper, arguments, keywords)
        case Static(value=FunctionType() as overloaded):
            return overloads.call(builder, overloads_of(overloaded), arguments, keywords, label)
        case Group(kind=overloads.METHOD, items=(Static(value=templates), owner)):
            return overloads.call(builder, templates, (owner, *arguments), keywords, label)
        case Group(kind=closures.FUNCTION):
            return closures.call(builder, callee, arguments, keywords, label)
        case Group() if is_staged(callee):
            return staged.call(builder, callee, arguments, keywords, label)
        case Static(value=np.dtype() as dtype) if len(arguments) == 1:
            builder.wants_float64 |= dtype == F64
            return builtins.construct(builder, dtype, arguments[0], label)
        case Static(value=type() as named_tuple) if hasattr(named_tuple, "_fields"):
            fields = named_tuple._fields
            given = dict(zip(fields, arguments, strict=False)) | keywords
            if set(given) != set(fields) or len(arguments) + len(keywords) != len(fields):
                builder.refuse(f"`{label}` takes {', '.join(fields)}")
            return Group(tuple(given[name] for name in fields), fields=fields)
    advice = "An index goes in square brackets." if isinstance(callee, Array | Group) else ""
    builder.refuse(f"`{label}` is {describe(callee)}, which cannot be called like this", advice)


def _binary(builder: Builder, node: ast.BinOp) -> Value:
    left, right = lower(builder, node.left), lower(builder, node.right)
    if isinstance(node.op, ast.Add) and is_group(left, "tuple") and is_group(right, "tuple"):
        return Group(left.items + right.items)
    if isinstance(node.op, ast.Add) and is_text(left) and is_text(right):
        return Static(left.value + right.value)
    if isinstance(node.op, ast.Mult) and _is_written_out(node.left) and _is_written_out(node.right):
        # Python repeats such a tuple itself. numba could not.
        repeated, times = (left, right) if isinstance(left, Group) else (right, left)
        if isinstance(repeated, Group) and isinstance(times, Scalar) and times.dtype == I64:
            return Group(repeated.items * int(times.known))
    return operate(builder, type(node.op), left, right)


def _is_written_out(node: ast.expr) -> bool:
    if isinstance(node, ast.Tuple):
        return all(map(_is_written_out, node.elts))
    return fold_constants(node) is not None


def _unary(builder: Builder, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return negate(lower_condition(builder, node.operand))
    operand = lower(builder, node.operand)
    result = operate(builder, type(node.op), operand)
    assert isinstance(operand, Scalar)  # `operate` refuses all else
    return replace(result, fixed=operand.fixed)  # a[-RADIUS] is as literal as a[-2]


def _conditional(builder: Builder, node: ast.IfExp) -> Value:
    condition = lower_condition(builder, node.test)
    return builder.select(condition, lambda: lower(builder, node.body), lambda: lower(builder, node.orelse))


def _short_circuit(builder: Builder, op: ast.boolop, sides: list[ast.expr], lower_side: Callable) -> Value:
    """`a and b` is `b if a else a`, and `a or b` is `a if a else b`."""
    first = lower_side(builder, sides[0])
    if len(sides) == 1:
        return first
    rest = functools.partial(_short_circuit, builder, op, sides[1:], lower_side)
    if isinstance(op, ast.And):
        return builder.select(truth(builder, first), rest, lambda: first)
    return builder.select(truth(builder, first), lambda: first, rest)


def _comparison(builder: Builder, node: ast.Compare) -> Value:
    """`a < b < c` is `a < b and b < c`, with `b` evaluated once."""

    def chain(left: Value, link: int) -> Value:
        op = node.ops[link]
        lower_right = lower_iterable if isinstance(op, ast.In | ast.NotIn) else _lower_tested
        right = lower_right(builder, node.comparators[link])
        outcome = _compare(builder, type(op), left, right)
        if link + 1 == len(node.ops):
            return outcome
        return builder.select(outcome, lambda: chain(right, link + 1), lambda: constant(False, BOOL))

    return chain(_lower_tested(builder, node.left), 0)


def _compare(builder: Builder, kind: type[ast.cmpop], left: Value, right: Value) -> Scalar:
    if kind in (ast.Eq, ast.NotEq) and (is_none(left) or is_none(right)):
        kind = ast.Is if kind is ast.Eq else ast.IsNot
    if kind in (ast.Is, ast.IsNot) and (isinstance(left, Array) or isinstance(right, Array)):
        same = _is_array(builder, *((left, right) if isinstance(left, Array) else (right, left)))
        return same if kind is ast.Is else negate(same)
    if kind not in (ast.Is, ast.IsNot) and strings.is_string(left) and strings.is_string(right):
        return strings.compare(builder, kind, left, right)
    return compare(builder, kind, left, right)


def _is_array(builder: Builder, array: Any, other: Value) -> Scalar:
    """Two arrays are one if they have the same type, start, shape and strides."""
    if is_none(other):  # an array is None where its `which` is
        return compare(builder, ast.Is, array.which, other)
    if not isinstance(other, Array) or (describe(array), array.layout) != (describe(other), other.layout):
        return constant(False, BOOL)
    first, second = (
        Group((address_of(builder, each), *each.shape, *each.strides)) for each in (array, other)
    )
    return compare(builder, ast.Eq, first, second)


def _formatted(builder: Builder, node: ast.JoinedStr) -> Value:
    texts = [each.value for each in node.values if isinstance(each, ast.Constant)]
    return Static("".join(map(str, texts))) if len(texts) == len(node.values) else _unknown(builder, node)


_HANDLERS: dict[type[ast.expr], Callable[[Builder, Any], Value]] = {
    ast.Constant: lambda builder, node: from_python(builder, node.value, repr(node.value)),
    ast.Name: lambda builder, node: names.resolve(builder, node.id),
    ast.Tuple: lambda builder, node: Group(_lower_all(builder, node.elts)),
    ast.Slice: _slice,
    ast.Subscript: _subscript,
    ast.Attribute: _attribute,
    ast.Call: _call,
    ast.JoinedStr: _formatted,
    ast.Lambda: make_function,
    ast.NamedExpr: _walrus,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.IfExp: _conditional,
    ast.BoolOp: lambda builder, node: _short_circuit(builder, node.op, node.values, lower),
    ast.Compare: _comparison,
}

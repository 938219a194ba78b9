"""Python's built-in functions and `operator` module, and the attributes and methods of built-in types."""

import ast
import functools

import numpy as np

from warpwise.sim import numeric
from warpwise.sim.frontend import array_loops, sequences
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.kinds import is_group, is_text, items_of
from warpwise.sim.frontend.library import registry
from warpwise.sim.frontend.library.registry import FUNCTIONS, convert, elementwise, family, function, inline
from warpwise.sim.frontend.operators import OPERATORS, compare, negate, operate, truth
from warpwise.sim.frontend.sequences import length
from warpwise.sim.numeric import BOOL, C64, C128, F32, F64, FLOATS, I32, I64, INTEGERS, U64, alike
from warpwise.sim.values import (
    NONE,
    Array,
    Group,
    Name,
    Value,
    apply,
    cast,
    constant,
    describe,
)

_RANGES = tuple(signature for arity in (1, 2, 3) for signature in alike((I32, I64, U64), arity))
_COMPLEX = ((F32, F32, C64), (F64, F64, C128), (F32, C64), (F64, C128))
# On the card `min` and `max` are fmin and fmax, which prefer a number to NaN.
_EXTREMES = {"min": np.fmin, "max": np.fmax}
_OPERATOR_NAMES = {rule.function.__name__.removeprefix("_"): kind for kind, rule in OPERATORS.items()}


@function("range")
def _range(builder: Builder, *arguments: Value) -> Value:
    bounds, dtype = convert(builder, "range", _RANGES, *arguments)
    if len(bounds) == 1:
        bounds.insert(0, constant(0, dtype))
    if len(bounds) == 2:
        bounds.append(constant(1, dtype))
    builder.require(cast(bounds[2], BOOL), "error", "the step of this `range` is zero")
    return Group(tuple(bounds), "range", ("start", "stop", "step"))


@function("enumerate")
def _enumerate(builder: Builder, iterable: Value, start: Value | None = None) -> Value:
    return Group((iterable, cast(builder.integer(start or constant(0), "the start"), I64)), "enumerate")


@function("int")
def _int(builder: Builder, value: Value) -> Value:
    number = builder.number(value, "the argument of `int`")
    return number if number.dtype in INTEGERS else builder.converted(number, I64, "the argument of `int`")


@function("float")
def _float(builder: Builder, value: Value) -> Value:
    if is_text(value):
        try:
            return constant(float(value.value), F64)
        except ValueError:
            builder.refuse(f"{value.value!r} is not a number")
    number = builder.number(value, "the argument of `float`")
    if number.dtype == BOOL:
        builder.refuse("`float` does not work on a bool", "Write `float32(…)`.")
    return number if number.dtype in FLOATS else builder.converted(number, F64, "the argument of `float`")


@function("bool")
def _bool(builder: Builder, value: Value) -> Value:
    return cast(builder.number(value, "the argument of `bool`"), BOOL)


def _round(x: np.ndarray, digits: np.ndarray | None = None) -> np.ndarray:
    if digits is None:
        return numeric.saturate(np.rint(x), I64)
    scale = 10.0**digits
    return np.rint(x * scale) / scale


elementwise("abs", np.abs, (*alike(INTEGERS + FLOATS, 1), (C64, F32), (C128, F64)))
elementwise("complex", lambda real, imag=0: real + 1j * imag, _COMPLEX)
elementwise("round", _round, ((F32, I64), (F64, I64), (F32, I64, F32), (F64, I64, F64)))
FUNCTIONS["pow"] = lambda builder, base, exponent: operate(builder, ast.Pow, base, exponent)
FUNCTIONS["zip"] = lambda builder, first, *others: Group((first, *others), "zip")


@family("{}", _EXTREMES)
def _extreme(name: str, builder: Builder, first: Value, *rest: Value) -> Value:
    """`min` or `max`: of an array, of a tuple, or of several numbers."""
    if not rest and (isinstance(first, Array) or is_group(first, "range", sequences.FLAT)):
        filled = apply(lambda n: n > 0, BOOL, length(builder, first))
        what = first.kind if isinstance(first, Group) else "array"
        builder.require(filled, "error", f"`{name}` is given an empty {what}")
        if isinstance(first, Array):
            return inline(builder, array_loops.reduce, first, Name(name))
        start = sequences.item(builder, first, constant(0), registry.first_label(builder))
        return inline(builder, array_loops.fold, first, start, Name(name))
    if not rest and is_group(first, *sequences.ITERATORS):
        builder.unsupported(f"`{name}` of {describe(first)}")
    numbers = [builder.number(each, f"an argument of `{name}`") for each in (*items_of(first), *rest)]
    two_bools = [number.dtype for number in numbers] == [BOOL, BOOL]
    for number in numbers:
        if number.dtype.kind in "bc" and not two_bools:
            advice = "Convert it with `int(…)`." if number.dtype == BOOL else ""
            builder.refuse(f"`{name}` does not work on {describe(number)}", advice)
    if len(numbers) < 2 and not isinstance(first, Group):
        builder.refuse(f"`{name}` needs at least two numbers")
    dtype = numeric.unify(*(number.dtype for number in numbers))
    numbers = [cast(number, dtype) for number in numbers]
    return functools.reduce(lambda best, number: apply(_EXTREMES[name], dtype, best, number), numbers)


@function("sum")
def _sum(builder: Builder, iterable: Value, start: Value | None = None) -> Value:
    total = start or constant(0)
    if not is_group(iterable, "tuple"):
        return inline(builder, array_loops.total, iterable, total)
    return functools.reduce(functools.partial(operate, builder, ast.Add), iterable.items, total)


@function("divmod")
def _divmod(builder: Builder, left: Value, right: Value) -> Value:
    operands, _ = convert(builder, "divmod", alike((I64, U64, F32, F64), 2), left, right)
    return Group((operate(builder, ast.FloorDiv, *operands), operate(builder, ast.Mod, *operands)))


@family("operator.{}", _OPERATOR_NAMES)
def _operator(name: str, builder: Builder, first: Value, second: Value | None = None) -> Value:
    kind = _OPERATOR_NAMES[name]
    return operate(builder, kind, first, second) if second else operate(builder, kind, first)


for _name, _kind in _OPERATOR_NAMES.items():
    if issubclass(_kind, ast.operator):  # on numbers, `iadd` is `add`
        FUNCTIONS[f"operator.i{_name.removesuffix('_')}"] = FUNCTIONS[f"operator.{_name}"]
FUNCTIONS["operator.not_"] = lambda builder, value: negate(truth(builder, value))
FUNCTIONS["operator.is_"] = lambda builder, left, right: compare(builder, ast.Is, left, right)
FUNCTIONS["operator.is_not"] = lambda builder, left, right: compare(builder, ast.IsNot, left, right)
FUNCTIONS["operator.contains"] = lambda builder, items, item: compare(builder, ast.In, item, items)


@function("slice")
def _slice(builder: Builder, first: Value, stop: Value | None = None, step: Value = NONE, /) -> Value:
    return Group((first, stop, step) if stop else (NONE, first, NONE), "slice")


@function("tuple")
def _tuple(builder: Builder, items: Value) -> Value:
    if not is_group(items, "tuple"):
        builder.refuse(f"`tuple` does not work on {describe(items)}", "Write the items out.")
    return items

"""Python's built-in functions and `operator` module, and casts such as `float32(x)`."""

import ast
import functools
from dataclasses import replace

import numpy as np

from warpwise.sim import casting, numeric
from warpwise.sim.frontend import arithmetic, array_loops, division, sequences, strings
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.kinds import is_group, is_text, items_of
from warpwise.sim.frontend.library import registry
from warpwise.sim.frontend.library.registry import FUNCTIONS, convert, elementwise, family, function, inline
from warpwise.sim.frontend.operators import OPERATORS, compare, divide, negate, operate, truth
from warpwise.sim.frontend.sequences import length
from warpwise.sim.numeric import BOOL, C64, C128, F32, F64, FLOATS, I32, I64, INTEGERS, U64, alike
from warpwise.sim.values import (
    NONE,
    Array,
    Fixed,
    Group,
    Name,
    Scalar,
    Value,
    Vector,
    apply,
    cast,
    choose,
    constant,
    describe,
    is_none,
)

_RANGES = tuple(signature for arity in (1, 2, 3) for signature in alike((I32, I64, U64), arity))
_ABSOLUTE = (*alike(INTEGERS + FLOATS, 1), (C64, F32), (C128, F64))
_EXTREMES: dict[str, tuple[np.ufunc, type[ast.cmpop]]] = {"min": (np.fmin, ast.Lt), "max": (np.fmax, ast.Gt)}
_OPERATOR_NAMES = {rule.function.__name__: kind for kind, rule in OPERATORS.items() if kind is not ast.Pow}
_OPERATOR_NAMES["pow"] = ast.Pow


@function("range")
def _range(builder: Builder, *arguments: Value) -> Value:
    bounds, dtype = convert(builder, "range", _RANGES, *arguments)
    if len(bounds) == 1:
        bounds.insert(0, constant(0, dtype))
    if len(bounds) == 2:
        bounds.append(constant(1, dtype))
    raises = ValueError("range() arg 3 must not be zero")
    builder.require(cast(bounds[2], BOOL), "error", "the step of this `range` is zero", raises=raises)
    return Group(tuple(bounds), "range", ("start", "stop", "step"))


@function("enumerate")
def _enumerate(builder: Builder, iterable: Value, start: Value | None = None) -> Value:
    return Group((iterable, cast(builder.integer(start or constant(0), "the start"), I64)), "enumerate")


def construct(builder: Builder, dtype: np.dtype, value: Value, label: str) -> Scalar:
    """A cast such as `float32(x)`, which can do more than a store or a call would do by itself."""
    number = builder.number(value, f"the argument of `{label}`")
    if not numeric.can_cast(number.dtype, dtype):
        advice = "Take its `.real`, its `.imag` or its `abs`." if number.dtype.kind == "c" else ""
        builder.refuse(f"the argument of `{label}` cannot be {describe(number)}", advice)
    if number.fixed or number.enum:  # the result is a plain number, even if it has the same type
        number = replace(number, enum=None, fixed=Fixed.NO)
    return cast(number, dtype)


def _argument(builder: Builder, name: str, value: Value) -> Scalar:
    """That of `int`, `float` or `bool`, none of which knows the small floats."""
    number = builder.number(value, f"the argument of `{name}`")
    if numeric.is_bfloat16(number.dtype) or numeric.is_fp8(number.dtype):
        builder.refuse(f"`{name}` does not work on {describe(number)}", "Convert it with `float32(…)` first.")
    return number


@function("int")
def _int(builder: Builder, value: Value) -> Value:
    number = _argument(builder, "int", value)
    if number.dtype.kind == "M" and np.datetime_data(number.dtype)[0] != "ns":
        builder.refuse(f"`int` does not work on {describe(number)}", "Write `int64(…)`.")
    return construct(builder, number.dtype if number.dtype in INTEGERS else I64, number, "int")


@function("float")
def _float(builder: Builder, value: Value) -> Value:
    if is_text(value):
        try:
            return constant(float(value.value), F64)
        except ValueError:
            builder.refuse(f"{value.value!r} is not a number")
    number = _argument(builder, "float", value)
    if number.dtype == BOOL:
        builder.refuse("`float` does not work on a bool", "Write `float32(…)`.")
    return number if number.dtype in FLOATS else construct(builder, F64, number, "float")


@function("bool")
def _bool(builder: Builder, value: Value) -> Value:
    if strings.is_string(value):
        return cast(strings.length(value), BOOL)
    if is_none(value) or is_group(value, "tuple"):
        return replace(truth(builder, value), fixed=Fixed.NO)
    return construct(builder, BOOL, _argument(builder, "bool", value), "bool")


@function("abs")
def _abs(builder: Builder, x: Value, /) -> Value:
    if isinstance(x, Scalar) and x.dtype.kind == "m":
        return apply(np.abs, x.dtype, x)
    operands, dtype = convert(builder, "abs", _ABSOLUTE, x)
    return apply(np.abs, dtype, *operands)


def _round(x: Vector, digits: Vector | None = None) -> Vector:
    return casting.clamp(np.rint(x), I64) if digits is None else arithmetic.round_to(x, digits)


elementwise("round", _round, ((F32, I64), (F64, I64), (F32, I64, F32), (F64, I64, F64)))
FUNCTIONS["pow"] = lambda builder, base, exponent: operate(builder, ast.Pow, base, exponent)
FUNCTIONS["zip"] = lambda builder, first, *others: Group((first, *others), "zip")


@family("{}", _EXTREMES)
def _extreme(name: str, builder: Builder, first: Value, *rest: Value) -> Value:
    """`min` or `max`: of an array, of a tuple, or of several numbers."""
    if not rest and (
        isinstance(first, Array) or is_group(first, "range", sequences.FLAT, *sequences.ITERATORS)
    ):
        filled = apply(lambda n: n > 0, BOOL, length(builder, first))
        what = first.kind if isinstance(first, Group) else "array"
        builder.require(filled, "error", f"`{name}` is given an empty {what}")
        if isinstance(first, Array):
            return inline(builder, array_loops.reduce, first, Name(f"running {name}"))
        start = sequences.item(builder, first, constant(0), registry.first_label(builder))
        return inline(builder, array_loops.fold, first, start, Name(f"running {name}"))
    numbers = [builder.number(each, f"an argument of `{name}`") for each in (*items_of(first), *rest)]
    two_bools = [number.dtype for number in numbers] == [BOOL, BOOL]
    for number in numbers:
        if number.dtype.kind in "bc" and not two_bools:
            advice = "Convert it with `int(…)`." if number.dtype == BOOL else ""
            builder.refuse(f"`{name}` does not work on {describe(number)}", advice)
    if len(numbers) < (1 if isinstance(first, Group) else 2):
        builder.refuse(f"`{name}` needs at least two numbers")
    dtypes = [number.dtype for number in numbers]
    if not numeric.can_unify(*dtypes):
        types = " and ".join(dict.fromkeys(map(describe, numbers)))
        builder.refuse(f"`{name}` does not work on {types}", "Convert them to one type.")
    if len(rest) == 1 and set(dtypes) <= {F32, F64}:  # libdevice's, which prefers a number to NaN
        dtype = numeric.unify(*dtypes)
        return apply(_EXTREMES[name][0], dtype, *(cast(number, dtype) for number in numbers))
    best: Value = numbers[0]
    for number in numbers[1:]:
        best = _better(name, builder, best, number)
    return best


@family("running {}", _EXTREMES)
def _better(name: str, builder: Builder, best: Value, other: Value) -> Value:
    """One step of Python's way, in which a NaN stays if it comes first, and otherwise never wins."""
    of_integers, comparison = _EXTREMES[name]
    if not (isinstance(best, Scalar) and isinstance(other, Scalar)) or best.dtype.kind == "c":
        return builder.select(compare(builder, comparison, other, best), lambda: other, lambda: best)
    dtype, beats = numeric.unify(best.dtype, other.dtype), OPERATORS[comparison].function
    pick = of_integers if dtype.kind in "biu" else lambda old, new: choose(beats(new, old), new, old)
    return apply(pick, dtype, cast(best, dtype), cast(other, dtype))


@function("sum")
def _sum(builder: Builder, iterable: Value, start: Value | None = None) -> Value:
    total = start or constant(0)
    if not is_group(iterable, "tuple"):
        return inline(builder, array_loops.total, iterable, total)
    return functools.reduce(functools.partial(operate, builder, ast.Add), iterable.items, total)


@function("divmod")
def _divmod(builder: Builder, left: Value, right: Value) -> Value:
    operands, _ = convert(builder, "divmod", alike((I64, U64, F32, F64), 2), left, right)
    division.check_divisor(builder, "divmod", operands[1])
    return Group((divide(ast.FloorDiv, *operands), divide(ast.Mod, *operands)))


@family("operator.{}", _OPERATOR_NAMES)
def _operator(name: str, builder: Builder, first: Value, second: Value | None = None) -> Value:
    kind = _OPERATOR_NAMES[name]
    if second is None:
        return operate(builder, kind, first)
    if issubclass(kind, ast.cmpop):
        return compare(builder, kind, first, second)
    if kind is ast.Add and is_group(first, "tuple") and is_group(second, "tuple"):
        return Group(first.items + second.items)
    return operate(builder, kind, first, second)


for _name, _kind in _OPERATOR_NAMES.items():
    if issubclass(_kind, ast.operator):  # on numbers, `iadd` is `add`
        FUNCTIONS[f"operator.i{_name.removesuffix('_')}"] = FUNCTIONS[f"operator.{_name}"]
FUNCTIONS["operator.truth"] = truth
FUNCTIONS["operator.not_"] = lambda builder, value: negate(truth(builder, value))
FUNCTIONS["operator.is_"] = lambda builder, left, right: compare(builder, ast.Is, left, right)
FUNCTIONS["operator.is_not"] = lambda builder, left, right: compare(builder, ast.IsNot, left, right)
FUNCTIONS["operator.contains"] = lambda builder, items, item: compare(builder, ast.In, item, items)


@function("slice")
def _slice(builder: Builder, first: Value, stop: Value | None = None, step: Value = NONE, /) -> Value:
    return Group((first, stop, step) if stop else (NONE, first, NONE), "slice")


@function("tuple")
def _tuple(builder: Builder, items: Value | None = None) -> Value:
    if items is None:
        return Group(())
    if not is_group(items, "tuple"):
        builder.refuse(f"`tuple` does not work on {describe(items)}", "Write the items out.")
    return items

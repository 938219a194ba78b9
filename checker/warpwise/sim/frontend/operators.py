"""Python's operators with numba's types: integers widen to 64 bits, and float32 meets them in float64."""

import ast
import functools
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from warpwise.sim import ir, numeric, values
from warpwise.sim.frontend import arithmetic, array_loops, division, times
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.context import how_to_get_a_number
from warpwise.sim.frontend.indexing import range_length
from warpwise.sim.frontend.kinds import is_group
from warpwise.sim.numeric import BOOL, COMPLEXES, F16, F32, F64, I32, I64, INTEGERS, SIGNED, U64, alike
from warpwise.sim.values import Array, Fixed, Group, Scalar, Static, Value, Vector, apply, cast, constant
from warpwise.source.function import capture_plain

_LARGEST_FOLDED_POWER = 128  # Python leaves `**` and `<<` unfolded when the result would be huge


@dataclass(frozen=True, eq=False)
class Operator:
    symbol: str
    function: Callable[..., Vector]
    signatures: tuple[numeric.Signature, ...]
    unsafe: bool = True  # whether numba may lose precision to make the operands fit


# numba's overloads, in its order, which breaks ties. Each is the operands' types and then the result's.
_INTEGER = ((I64, I64, I64), (I64, U64, I64), (U64, I64, I64), (U64, U64, U64))
_REAL = alike((F32, F64), 2)
_INEXACT = alike((F32, F64, F16, *COMPLEXES), 2)
_DIVIDE = tuple((left, right, F64) for left, right, _ in _INTEGER) + _INEXACT
_INTEGER_EXPONENT = tuple((real, whole, real) for real in (F32, F64) for whole in (I32, I64, U64))
_POWER = _INTEGER + _INTEGER_EXPONENT + _REAL + alike(COMPLEXES, 2)
_SHIFT = tuple((dtype, by, I64 if dtype in SIGNED else U64) for dtype in INTEGERS for by in (U64, I64))
_LOGIC = alike((BOOL,), 2) + _INTEGER
_COMPARE = alike((BOOL, *INTEGERS, F32, F64, F16), 2, BOOL)
_EQUATE = _COMPARE + alike(COMPLEXES, 2, BOOL)
_WIDEN = alike(numeric.UNSIGNED, 1, U64) + alike(SIGNED, 1, I64)
_SIGN = (*_WIDEN, *alike(numeric.FLOATS + COMPLEXES, 1), (BOOL, I64))

OPERATORS: dict[type[ast.AST], Operator] = {
    ast.Add: Operator("+", operator.add, _INTEGER + _INEXACT),
    ast.Sub: Operator("-", operator.sub, _INTEGER + _INEXACT),
    ast.Mult: Operator("*", operator.mul, _INTEGER + _INEXACT),
    ast.Div: Operator("/", operator.truediv, _DIVIDE),
    ast.FloorDiv: Operator("//", operator.floordiv, _INTEGER + _REAL),
    ast.Mod: Operator("%", operator.mod, _INTEGER + _REAL),
    ast.Pow: Operator("**", arithmetic.power, _POWER),
    ast.LShift: Operator("<<", operator.lshift, _SHIFT, unsafe=False),
    ast.RShift: Operator(">>", operator.rshift, _SHIFT, unsafe=False),
    ast.BitAnd: Operator("&", operator.and_, _LOGIC, unsafe=False),
    ast.BitOr: Operator("|", operator.or_, _LOGIC, unsafe=False),
    ast.BitXor: Operator("^", operator.xor, _LOGIC, unsafe=False),
    ast.Lt: Operator("<", operator.lt, _COMPARE),
    ast.LtE: Operator("<=", operator.le, _COMPARE),
    ast.Gt: Operator(">", operator.gt, _COMPARE),
    ast.GtE: Operator(">=", operator.ge, _COMPARE),
    ast.Eq: Operator("==", operator.eq, _EQUATE),
    ast.NotEq: Operator("!=", operator.ne, _EQUATE),
    ast.USub: Operator("-", operator.neg, _SIGN),
    ast.UAdd: Operator("+", operator.pos, _SIGN),
    ast.Invert: Operator("~", operator.invert, alike((BOOL,), 1) + _WIDEN, unsafe=False),
}
_DIVISIONS: dict[tuple[type[ast.AST], str], Callable[..., Vector]] = {
    (ast.FloorDiv, "i"): arithmetic.floor_divide_signed,
    (ast.FloorDiv, "f"): arithmetic.floor_divide_floats,
    (ast.Mod, "f"): arithmetic.modulo_floats,
}
"""Those that differ from NumPy's, by the `kind` of their operands."""


def operate(builder: Builder, kind: type[ast.AST], *given: Value) -> Scalar:
    """Apply an operator, by the overload that numba picks for these operands."""
    if kind is ast.MatMult:
        advice = "A thread multiplies one pair of numbers at a time."
        builder.refuse("`@` does not work inside a kernel", advice)
    rule = OPERATORS[kind]
    operands = [value for value in given if isinstance(value, Scalar)]
    if len(operands) < len(given) or not _suits_enums(kind, operands):
        _refuse_operands(builder, rule, given)
    dtypes = tuple(operand.dtype for operand in operands)
    if any(map(numeric.is_time, dtypes)):
        return times.operate(rule.function, *operands) or _refuse_operands(builder, rule, given)
    signature = _overload(rule, dtypes) or _refuse_operands(builder, rule, given)
    *wanted, result = signature
    if result == F64 and any(operand.dtype == F32 for operand in operands):
        _note_float64(builder, next(operand for operand in operands if operand.dtype != F32))
    converted = [cast(operand, dtype) for operand, dtype in zip(operands, wanted, strict=True)]
    if issubclass(kind, ast.cmpop):
        frozen = all(operand.fixed is Fixed.FROZEN for operand in operands)
        outcome = apply(rule.function, BOOL, *converted)
        return replace(outcome, fixed=Fixed.FROZEN) if frozen else outcome
    if issubclass(kind, ast.unaryop) and wanted[0] != BOOL:
        # These act first and widen afterwards, so ~uint8(0) is 255.
        return cast(apply(rule.function, wanted[0], *converted), result)
    if kind is ast.Pow:  # the exponent keeps its own type
        base, exponent = cast(converted[0], result), converted[1]
        division.check_power(builder, base, exponent)
        return apply(rule.function, result, base, exponent)
    converted = [cast(operand, result) for operand in converted]
    if kind in (ast.Div, ast.FloorDiv, ast.Mod):
        division.check_divisor(builder, rule.symbol, converted[1])
        return divide(kind, *converted)
    return apply(rule.function, result, *converted)


def divide(kind: type[ast.AST], dividend: Scalar, divisor: Scalar) -> Scalar:
    """`/`, `//` or `%`, of two numbers that have the type of the result."""
    dtype, usual = dividend.dtype, OPERATORS[kind].function
    cannot_overflow = dtype == I64 and divisor.known not in (None, -1)
    function = usual if cannot_overflow else _DIVISIONS.get((kind, dtype.kind), usual)
    result = apply(function, dtype, dividend, divisor)
    result.made_by = usual
    return result


@functools.cache
def _overload(rule: Operator, dtypes: numeric.Signature) -> numeric.Signature | None:
    if all(map(numeric.is_bfloat16, dtypes)):  # it has the operators that float16 has
        for_float16 = numeric.resolve(rule.signatures, (F16,) * len(dtypes), rule.unsafe) or ()
        return tuple(dtypes[0] if dtype == F16 else dtype for dtype in for_float16) or None
    return numeric.resolve(rule.signatures, dtypes, rule.unsafe)


def _suits_enums(kind: type[ast.AST], operands: list[Scalar]) -> bool:
    """An IntEnum is an integer. A member of any other can only be equated with its fellows."""
    if not any(operand.enum and not issubclass(operand.enum, int) for operand in operands):
        return True
    return kind in (ast.Eq, ast.NotEq) and operands[0].enum is operands[1].enum


def _refuse_operands(builder: Builder, rule: Operator, given: tuple[Value, ...]) -> NoReturn:
    types = " and ".join(map(values.describe, given))
    advice = max(map(how_to_get_a_number, given), key=len)
    builder.refuse(f"`{rule.symbol}` does not work on {types}", advice)


def _note_float64(builder: Builder, other: Scalar) -> None:
    # With a constant that float32 holds exactly, the compiler can do a lone operation in float32.
    if not other.foldable or float(F32.type(other.known)) != other.known:
        summary = f"float32 meets {values.describe(other)} here, so the arithmetic is done in float64"
        why = "That is slower on a card. Numbers such as `0` and `0.1` have 64 bits; `float32(0)` has 32."
        builder.note("float64", summary, why)


@functools.lru_cache(maxsize=8192)
def fold_constants(node: ast.expr) -> Any:
    """The value of arithmetic on written-out numbers, which Python computes before numba sees it, or None."""
    match node:
        case ast.Constant(value=int() | float() | complex() as number):
            return number
        case ast.UnaryOp(op=op, operand=operand):
            operands = [fold_constants(operand)]
        case ast.BinOp(op=op, left=left, right=right) if fold_constants(right) is not None:
            operands = [fold_constants(left), fold_constants(right)]
        case _:
            return None
    if None in operands or type(op) not in OPERATORS:
        return None
    if isinstance(op, ast.Pow | ast.LShift) and operands[1].real > _LARGEST_FOLDED_POWER:
        return None
    try:
        return pow(*operands) if isinstance(op, ast.Pow) else OPERATORS[type(op)].function(*operands)
    except (ArithmeticError, TypeError, ValueError):
        return None


def truth(builder: Builder, value: Value) -> Scalar:
    if values.is_none(value):
        return constant(False, BOOL, Fixed.FROZEN)
    if is_group(value, "tuple"):
        return constant(bool(value.items), BOOL)
    number = builder.number(value, "a condition")
    if numeric.is_time(number.dtype) or numeric.is_fp8(number.dtype):
        builder.refuse(f"{values.describe(number)} cannot be a condition", "Compare it with something.")
    if number.optional:
        builder.refuse("a value that may be None cannot be a condition", "Test it with `is None`.")
    return replace(cast(number, BOOL), fixed=number.fixed)


def negate(condition: Scalar) -> Scalar:
    return replace(apply(operator.invert, BOOL, condition), fixed=condition.fixed)


def compare(builder: Builder, kind: type[ast.cmpop], left: Value, right: Value) -> Scalar:
    if kind in (ast.Is, ast.IsNot):
        same = _is(builder, left, right)
        return same if kind is ast.Is else negate(same)
    if kind in (ast.In, ast.NotIn):
        found = _in(builder, left, right)
        return found if kind is ast.In else negate(found)
    if isinstance(left, Group) and isinstance(right, Group):
        if kind not in (ast.Eq, ast.NotEq):
            return _order_tuples(builder, kind, left.items, right.items)
        pairs = [compare(builder, ast.Eq, *pair) for pair in zip(left.items, right.items, strict=False)]
        equal = _reduce(operator.and_, pairs, start=len(left.items) == len(right.items))
        return equal if kind is ast.Eq else negate(equal)
    if isinstance(left, Static) and isinstance(right, Static) and kind in (ast.Eq, ast.NotEq):
        return constant(OPERATORS[kind].function(left.value, right.value), BOOL, Fixed.FROZEN)
    return operate(builder, kind, left, right)


def _order_tuples(builder: Builder, kind: type[ast.cmpop], left: tuple, right: tuple) -> Scalar:
    """The first items that differ decide, or else the lengths."""
    if not left or not right:
        return operate(builder, kind, constant(len(left)), constant(len(right)))
    differ = compare(builder, ast.NotEq, left[0], right[0])
    by_first = compare(builder, kind, left[0], right[0])
    return apply(values.choose, BOOL, differ, by_first, _order_tuples(builder, kind, left[1:], right[1:]))


def _is(builder: Builder, left: Value, right: Value) -> Scalar:
    if values.is_none(left):
        left, right = right, left
    if not values.is_none(right):
        if isinstance(left, Array) or isinstance(right, Array):
            builder.unsupported("`is` with an array")
        match left, right:
            case Scalar(), Scalar() if _type_of(left) != _type_of(right):
                return constant(False, BOOL)  # numba compares the types first
        return compare(builder, ast.Eq, left, right)
    if isinstance(left, Scalar) and left.optional:
        name, outcome = builder.fresh(BOOL)
        builder.emit(ir.IsNone(builder.site, (left,), (name,)))
        return outcome
    return constant(values.is_none(left), BOOL, Fixed.FROZEN)


def _type_of(number: Scalar) -> tuple[object, ...]:
    return number.dtype, number.enum, number.optional


def _in(builder: Builder, item: Value, container: Value) -> Scalar:
    if is_group(container, "range"):
        numbers = builder.integer(item, "a member of a range"), *values.scalars(container)
        return apply(_in_range, BOOL, *(cast(number, I64) for number in numbers))
    if isinstance(container, Array):
        found = builder.inline(capture_plain(array_loops.contains), (container, item), {})
        return builder.number(found, "the result")
    if not is_group(container, "tuple"):
        builder.unsupported(f"`in` with {values.describe(container)}")
    matches = [compare(builder, ast.Eq, item, each) for each in container.items]
    return _reduce(operator.or_, matches, start=False)


def _in_range(x: Vector, start: Vector, stop: Vector, step: Vector) -> Vector:
    position, remainder = divmod(x - start, step)
    return (remainder == 0) & (position >= 0) & (position < range_length(start, stop, step))


def _reduce(combine: Callable[..., Vector], conditions: list[Scalar], start: bool) -> Scalar:
    return apply(lambda *each: functools.reduce(combine, each, np.bool_(start)), BOOL, *conditions)

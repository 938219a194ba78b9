"""Operators on NumPy's datetime64 (a *date*) and timedelta64 (a *span*).

Each is an int64 that counts *ticks* of the unit in its type. The lowest stands for NaT, "not a time".
"""

import operator
from collections.abc import Callable

import numpy as np

from warpwise.sim import casting
from warpwise.sim.numeric import BOOL, F64, I64
from warpwise.sim.values import Scalar, Vector, apply, cast, choose

Function = Callable[..., Vector]

_DATE, _SPAN = "M", "m"  # the `kind` of each
_NAT = np.iinfo(I64).min
_CALENDAR_UNITS = ("Y", "M")  # whose length varies
_COMPARISONS = (operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne)
_SUMS = {
    (operator.add, _SPAN, _SPAN): _SPAN,
    (operator.add, _DATE, _SPAN): _DATE,
    (operator.add, _SPAN, _DATE): _DATE,
    (operator.sub, _SPAN, _SPAN): _SPAN,
    (operator.sub, _DATE, _SPAN): _DATE,
    (operator.sub, _DATE, _DATE): _SPAN,
}


def operate(function: Function, *operands: Scalar) -> Scalar | None:
    """None if numba has no such operation."""
    match function, *(operand.dtype.kind for operand in operands):
        case operator.neg | operator.pos, "m":
            return apply(function, operands[0].dtype, *operands)
        case _, "m" | "M", "m" | "M":
            return _of_two_times(function, *operands)
        case operator.mul, "i" | "u" | "f", "m":
            return _scaled(function, *reversed(operands))
        case operator.mul | operator.truediv | operator.floordiv, "m", "i" | "u" | "f":
            return _scaled(function, *operands)
    return None


def _of_two_times(function: Function, left: Scalar, right: Scalar) -> Scalar | None:
    kinds = left.dtype.kind, right.dtype.kind
    unit = _common_unit(left.dtype, right.dtype)
    if unit is None:
        return None
    for_nat: Vector
    if function in _COMPARISONS and kinds[0] == kinds[1]:
        dtype, for_nat = BOOL, function is operator.ne
    elif function is operator.truediv and kinds == (_SPAN, _SPAN):
        dtype, for_nat = F64, np.nan
    elif kind := _SUMS.get((function, *kinds)):
        dtype, for_nat = np.dtype(f"{kind}8[{unit}]"), _NAT
    else:
        return None

    def compute(x: Vector, y: Vector) -> Vector:
        result = function(_ticks(x, unit), _ticks(y, unit))
        return choose(np.isnat(x) | np.isnat(y), for_nat, result).view(dtype)

    return apply(compute, dtype, left, right)


def _unit(dtype: np.dtype) -> str:
    return np.datetime_data(dtype)[0]


def _common_unit(left: np.dtype, right: np.dtype) -> str | None:
    """The finer one. There is none for a span of months and anything in days."""
    try:
        unit = _unit(np.promote_types(left, right))
    except (TypeError, OverflowError):
        return None
    has_months = any(each.kind == _SPAN and _unit(each) in _CALENDAR_UNITS for each in (left, right))
    return None if has_months and unit not in _CALENDAR_UNITS else unit


def _ticks(time: Vector, unit: str) -> Vector:
    """The time as a number of this unit, which is no coarser than its own. Overflow wraps round."""
    if _unit(time.dtype) in _CALENDAR_UNITS and unit not in _CALENDAR_UNITS:
        time = time.astype("M8[W]" if unit == "W" else "M8[D]")
    if _unit(time.dtype) in (unit, "generic"):
        return time.view(I64)
    one_tick = np.ones((), I64).view(f"m8[{_unit(time.dtype)}]")
    return time.view(I64) * one_tick.astype(f"m8[{unit}]").view(I64)


def _scaled(function: Function, span: Scalar, factor: Scalar) -> Scalar:
    """Even `//` rounds toward zero, and a division by zero gives NaT."""
    if factor.dtype.kind != "f":
        factor = cast(factor, I64)

    def compute(time: Vector, by: Vector) -> Vector:
        ticks = time.view(I64).astype(by.dtype)
        if function is operator.mul:
            result, is_nat = ticks * by, np.isnat(time)
        else:
            result = ticks / by if by.dtype.kind == "f" else (ticks - np.fmod(ticks, by)) // by
            is_nat = np.isnat(time) | (by == 0)
        return choose(is_nat, _NAT, casting.convert(result, I64)).view(span.dtype)

    return apply(compute, span.dtype, span, factor)

"""Signatures in a decorator: which one a call picks, and how its arguments and result are converted."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.kinds import is_group
from warpwise.sim.frontend.library.halves import require_right_conversion
from warpwise.sim.frontend.names import as_dtype, is_a
from warpwise.sim.numeric import EXACT, IMPOSSIBLE, PROMOTE, SAFE, UNSAFE, conversion
from warpwise.sim.values import Array, Fixed, Group, Scalar, Value, cast, describe, is_none, with_parts
from warpwise.source.function import Function


def choose(builder: Builder, function: Function, arguments: Sequence[Value]) -> Any:
    """The first signature with the fewest unsafe conversions, then safe ones, then promotions."""
    ratings = []
    for signature in function.signatures:
        if len(signature.args) == len(arguments):
            steps = list(map(_conversion, arguments, signature.args))
            if IMPOSSIBLE not in steps:
                ratings.append(((steps.count(UNSAFE), steps.count(SAFE), steps.count(PROMOTE)), signature))
    if not ratings:
        given = ", ".join(map(_describe, arguments)) or "nothing"
        declared = " or ".join(f"({', '.join(map(str, each.args))})" for each in function.signatures)
        builder.refuse(f"no signature of `{function.name}` fits {given}", f"It takes {declared}.")
    return min(ratings, key=lambda rated: rated[0])[1]


def _describe(value: Value) -> str:
    if isinstance(value, Array) and value.layout != "C":
        return f"{describe(value)} ({'column-major' if value.layout == 'F' else 'not contiguous'})"
    return describe(value)


def as_result(builder: Builder, value: Value, numba_type: Any) -> Value:
    if _conversion(value, numba_type) == IMPOSSIBLE:
        builder.refuse(f"this returns {describe(value)}, but the signature says {numba_type}")
    return as_declared(builder, value, numba_type)


def as_declared(builder: Builder, value: Value, numba_type: Any) -> Value:
    if is_a(numba_type, "Optional"):
        return as_declared(builder, value, numba_type.type)
    if isinstance(value, Group) and is_a(numba_type, "BaseTuple"):
        return with_parts(
            value, list(map(functools.partial(as_declared, builder), value.items, numba_type.types))
        )
    if isinstance(value, Array) and is_a(numba_type, "Array"):
        return replace(value, layout=numba_type.layout)
    dtype = as_dtype(numba_type)
    if dtype is None or not isinstance(value, Scalar):
        return value
    require_right_conversion(builder, value, dtype)
    return replace(cast(value, dtype), fixed=Fixed.NO)


def _conversion(value: Value, numba_type: Any) -> int:
    """A type that the simulator does not model fits anything, so that a right call is never refused."""
    dtype = as_dtype(numba_type)
    if is_a(numba_type, "Record"):
        return EXACT if isinstance(value, Array) and not value.shape and value.dtype == dtype else IMPOSSIBLE
    if dtype is not None:
        return conversion(value.dtype, dtype) if isinstance(value, Scalar) else IMPOSSIBLE
    if is_a(numba_type, "Array"):
        return _array_conversion(value, numba_type) if isinstance(value, Array) else IMPOSSIBLE
    if is_a(numba_type, "BaseTuple"):
        if not is_group(value, "tuple") or len(value.items) != len(numba_type):
            return IMPOSSIBLE
        return max(map(_conversion, value.items, numba_type.types), default=EXACT)
    if is_a(numba_type, "Optional"):
        return PROMOTE if is_none(value) else max(PROMOTE, _conversion(value, numba_type.type))
    if is_a(numba_type, "NoneType"):
        return EXACT if is_none(value) else IMPOSSIBLE
    return EXACT


def _array_conversion(array: Array, numba_type: Any) -> int:
    element = as_dtype(numba_type.dtype)
    if len(array.shape) != numba_type.ndim or (element is not None and element != array.dtype):
        return IMPOSSIBLE
    if numba_type.layout == array.layout:
        return EXACT
    return SAFE if numba_type.layout == "A" else IMPOSSIBLE

"""NumPy's ufuncs, as far as numba-cuda has them: of numbers, or from arrays into another array.

At the end are NumPy's few other functions of a number.
"""

import ast
import functools
import math

import numpy as np

from warpwise.sim.frontend import array_loops
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.elements import broadcast
from warpwise.sim.frontend.library.registry import family, function, inline
from warpwise.sim.frontend.operators import operate, truth
from warpwise.sim.numeric import BOOL, F16, F32, F64, NUMBERS, Signature, is_time, part_type
from warpwise.sim.values import Array, Name, Scalar, Value, apply, cast, choose, constant, describe

_TRIGONOMETRY = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_ROUNDED = (
    *(prefix + name for name in _TRIGONOMETRY for prefix in ("", "a", "arc")),
    *("arctan2", "atan2", "hypot", "log", "log2", "log10", "degrees", "radians", "deg2rad", "rad2deg"),
)
_EXACT = (
    *("maximum", "minimum", "fmax", "fmin", "isnan", "isnat", "divide", "true_divide", "conjugate", "conj"),
    *("greater", "greater_equal", "less", "less_equal", "equal", "not_equal"),
    *("logical_and", "logical_or", "logical_xor", "logical_not"),
    *("bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_not", "bitwise_invert", "invert"),
    *("left_shift", "right_shift", "bitwise_left_shift", "bitwise_right_shift"),
)


@family("np.{}", _ROUNDED + _EXACT)
def _ufunc(name: str, builder: Builder, *arguments: Value) -> Value:
    ufunc = getattr(np, name)
    sources, rest = arguments[: ufunc.nin], arguments[ufunc.nin :]
    if len(sources) == ufunc.nin and len(rest) == 1 and isinstance(out := rest[0], Array):
        _check_result_fits(builder, name, sources, out)
        stretched = (broadcast(builder, each, out) if isinstance(each, Array) else each for each in sources)
        inline(builder, array_loops.map_into, out, Name(f"np.{name}"), *stretched)
        return out
    if any(isinstance(source, Array) for source in sources):
        builder.refuse(f"`np.{name}` of an array needs another array for the result")
    operands = [builder.number(argument, f"an argument of `np.{name}`") for argument in arguments]
    if name in ("isnan", "isnat") and len(operands) == 1 and is_time(operands[0].dtype):
        return apply(np.isnat, BOOL, *operands)
    signature = _loop(ufunc, tuple(operand.dtype for operand in operands))
    if signature is None:
        given = " and ".join(map(describe, arguments)) or "nothing"
        builder.refuse(f"`np.{name}` cannot be called with {given}")
    operands = list(map(cast, operands, signature))
    if name in _ROUNDED and signature[-1] == F32:  # as in `maths`, these are computed in float64
        return cast(apply(ufunc, F64, *(cast(operand, F64) for operand in operands)), F32)
    return apply(ufunc, signature[-1], *operands)


def _check_result_fits(builder: Builder, name: str, sources: tuple[Value, ...], out: Array) -> None:
    """Unlike a plain store, a ufunc does not turn a float into an integer."""
    dtypes = tuple(source.dtype for source in sources if isinstance(source, Array | Scalar))
    signature = _loop(getattr(np, name), dtypes)
    if signature and not (out.dtype in NUMBERS and np.can_cast(signature[-1], out.dtype, "same_kind")):
        builder.refuse(f"`np.{name}` gives {signature[-1]} here, which cannot go into {describe(out)}")


@functools.cache
def _loop(ufunc: np.ufunc, arguments: Signature) -> Signature | None:
    """The first of the ufunc's signatures that loses nothing. Beside a float, an integer fits any float."""
    if len(arguments) != ufunc.nin or not all(dtype in NUMBERS and dtype != F16 for dtype in arguments):
        return None
    has_float = any(dtype.kind in "fc" for dtype in arguments)

    def fits(given: np.dtype, wanted: np.dtype) -> bool:
        return np.can_cast(given, wanted) or (has_float and given.kind in "iu" and wanted.kind in "fc")

    for letters in ufunc.types:
        signature = tuple(map(np.dtype, letters.replace("->", "")))
        exists = all(dtype in NUMBERS and dtype != F16 for dtype in signature)
        if exists and all(map(fits, arguments, signature)):
            return tuple(NUMBERS[NUMBERS.index(dtype)] for dtype in signature)  # `longlong` is int64
    return None


@function("np.sinc")
def _sinc(builder: Builder, x: Value) -> Value:
    number = builder.number(x, "the argument of `np.sinc`")
    angle = operate(builder, ast.Mult, number, constant(math.pi, F64))
    return apply(lambda at: choose(at == 0, 1, np.sin(at) / at), angle.dtype, angle)


@function("np.angle")
def _angle(builder: Builder, z: Value, deg: Value | None = None) -> Value:
    number = builder.number(z, "the argument of `np.angle`")
    parts = (apply(part, part_type(number.dtype), number) for part in (np.imag, np.real))
    radians = cast(builder.number(_ufunc("arctan2", builder, *parts), "the angle"), F64)
    in_degrees = truth(builder, deg or constant(False, BOOL))
    return apply(lambda angle, converts: choose(converts, np.degrees(angle), angle), F64, radians, in_degrees)


@family("np.is{}obj", ("complex", "real"))
def _has_type(name: str, builder: Builder, x: Value) -> Value:
    is_complex = isinstance(x, Array | Scalar) and x.dtype.kind == "c"
    return constant(is_complex == (name == "complex"), BOOL)

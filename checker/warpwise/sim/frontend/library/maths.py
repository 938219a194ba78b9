"""Functions of numbers, in `math` and `cuda` itself, and their twins in libdevice.

Floats are computed in float64 and rounded. The card's own are within a few units in the last place of that.
"""

import ctypes
import ctypes.util
import functools
import math
import operator
import os
from collections.abc import Callable

import numpy as np

from warpwise.sim import numeric
from warpwise.sim.frontend import arithmetic
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.library import registry
from warpwise.sim.frontend.library.registry import convert, elementwise, family, function
from warpwise.sim.numeric import BOOL, F16, F32, F64, I32, I64, U32, U64, alike
from warpwise.sim.values import Group, Static, Value, Vector, apply, cast, choose, describe

Compute = Callable[..., Vector]
Library = dict[str, tuple[numeric.Signature, ...]]
"""How a library spells a function's name, and for each overload the arguments' type and the result's."""

_FROM_INTEGERS = alike((I64, U64), 1, F64)
MATH: Library = {"math.{}": _FROM_INTEGERS + alike((F32, F64), 1)}
MATH_WITH_HALF: Library = {"math.{}": _FROM_INTEGERS + alike((F32, F64, F16), 1)}
MATH_FLOATS_ONLY: Library = {"math.{}": alike((F32, F64), 1)}
CUDA: Library = {"cuda.{}": alike((F32, F64), 1)}
LIBDEVICE: Library = {"cuda.libdevice.{}": alike((F64,), 1), "cuda.libdevice.{}f": alike((F32,), 1)}


def _in_float64(compute: Compute) -> Compute:
    return lambda *values: compute(*(value.astype(F64) for value in values))


def vectorised(scalar: Callable[..., float]) -> Compute:
    """A vector form of a `math` function that NumPy lacks. Like the card's, it raises no errors."""

    def guarded(*numbers: float) -> float:
        try:
            return scalar(*numbers)
        except OverflowError:
            return math.inf
        except ValueError:  # a pole, or outside the domain
            return math.copysign(math.inf, numbers[0]) if numbers == (0,) else math.nan

    return lambda *values: np.vectorize(guarded, otypes=[F64])(*values)[()]


@functools.cache
def from_c(name: str, *parameters: type) -> Callable[..., float]:
    """A function of the C library. Its last parameter, which follows these, and its result are doubles."""
    library = ctypes.CDLL("ucrtbase" if os.name == "nt" else ctypes.util.find_library("m"))
    symbol = name if hasattr(library, name) else f"_{name}"  # as Windows spells the Bessel functions
    return ctypes.CFUNCTYPE(ctypes.c_double, *parameters, ctypes.c_double)((symbol, library))


def exp10(x: Vector) -> Vector:
    return 10.0**x


def rsqrt(x: Vector) -> Vector:
    return 1 / np.sqrt(x)


@family("math.{}", ("frexp", "modf"))
def _two_results(name: str, builder: Builder, value: Value) -> Value:
    floats = (F32, F64) if name == "frexp" else (F64, F32)  # the order breaks a tie
    (number,), dtype = convert(builder, f"math.{name}", alike(floats, 1), value)
    split: Callable[[Vector], Vector] = arithmetic.frexp if name == "frexp" else np.modf
    fraction = apply(lambda x: split(x)[0], dtype, number)
    rest = apply(lambda x: split(x)[1], I32 if name == "frexp" else dtype, number)
    return Group((fraction, rest))


@function("np.dtype")
def _dtype(builder: Builder, dtype: Value) -> Value:
    return Static(registry.dtype_argument(builder, dtype))


@family("np.{}", ("finfo", "iinfo"))
def _limits(name: str, builder: Builder, dtype: Value) -> Value:
    try:
        return Static(getattr(np, name)(registry.dtype_argument(builder, dtype)))
    except ValueError:
        builder.refuse(f"`np.{name}` does not work on this type")


def define(libraries: Library, *names: str, arity: int = 1, **others: Compute) -> None:
    """Add NumPy's functions of these `names`, and `others`, to the libraries that have them in numba-cuda."""
    computes = {name: getattr(np, name) for name in names} | others
    for name, compute in computes.items():
        for spelling, overloads in libraries.items():
            signatures = tuple((argument,) * arity + (result,) for argument, result in overloads)
            elementwise(spelling.format(name), _in_float64(compute), signatures)


define(MATH, "degrees", "radians", gamma=vectorised(math.gamma))
define(MATH | LIBDEVICE, "tan", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh")
# Python's own `lgamma` loses digits where the result is small.
define(MATH | LIBDEVICE, "expm1", "log1p", lgamma=vectorised(lambda x: from_c("lgamma")(x)))
define(MATH | LIBDEVICE, erf=vectorised(math.erf), erfc=vectorised(math.erfc))
define(MATH_WITH_HALF | LIBDEVICE, "fabs")
define(MATH_WITH_HALF | LIBDEVICE, "sin", "cos", "tanh", "floor", "ceil", "trunc")
define(MATH_WITH_HALF | LIBDEVICE, "sqrt", "exp", "exp2", "log", "log2", "log10")
define(CUDA | LIBDEVICE, "cbrt")
define(LIBDEVICE, "rint", exp10=exp10, rsqrt=rsqrt)

define(MATH | LIBDEVICE, "atan2", "hypot", arity=2)
define(MATH_FLOATS_ONLY | LIBDEVICE, "copysign", "fmod", remainder=vectorised(math.remainder), arity=2)
define(LIBDEVICE, "fmax", "fmin", "pow", arity=2)

# These have signatures of their own, or must not go by way of float64.
_FLOAT_AND_INT = ((F32, I32, F32), (F64, I32, F64))
elementwise("math.pow", _in_float64(np.pow), alike((F32, F64), 2) + _FLOAT_AND_INT)
elementwise("math.ldexp", np.ldexp, _FLOAT_AND_INT)
elementwise("math.nextafter", np.nextafter, alike((F32, F64), 2))
elementwise("cuda.fma", arithmetic.fma, alike((F32, F64), 3))
for _name in ("isnan", "isinf", "isfinite"):
    elementwise(f"math.{_name}", getattr(np, _name), alike((I64, U64, F32, F64), 1, BOOL))


def unsigned(x: Vector) -> Vector:
    return x.astype(f"u{x.dtype.itemsize}")


def leading_zeros(x: Vector) -> Vector:
    """Copies the highest 1 into every bit below it, which leaves no zeros but the leading ones."""
    smeared = unsigned(x)
    for shift in (1, 2, 4, 8, 16, 32):
        smeared = smeared | (smeared >> shift)
    return np.bitwise_count(~smeared)


def first_set(x: Vector) -> Vector:
    """Counts from 1. Subtracting 1 flips just the lowest set bit and the zeros below it."""
    flipped = unsigned(x) ^ (unsigned(x) - 1)
    return choose(x == 0, 0, np.bitwise_count(flipped))


def reverse(x: Vector) -> Vector:
    width = 8 * x.dtype.itemsize
    mirrored = (((x >> bit) & 1) << (width - 1 - bit) for bit in range(width))
    return functools.reduce(operator.or_, mirrored)


elementwise("cuda.popc", lambda x: np.bitwise_count(unsigned(x)), alike(numeric.INTEGERS, 1))
elementwise("cuda.clz", leading_zeros, alike(numeric.INTEGERS, 1))
elementwise("cuda.ffs", first_set, alike(numeric.INTEGERS, 1, U32))
elementwise("cuda.brev", reverse, alike((U32, U64), 1))


@function("cuda.selp")
def _selp(builder: Builder, test: Value, yes: Value, no: Value) -> Value:
    first, second = builder.number(yes, "a choice"), builder.number(no, "a choice")
    if first.dtype != second.dtype:
        builder.refuse(f"`cuda.selp` needs one type, but it is given {describe(yes)} and {describe(no)}")
    return builder.select(cast(builder.number(test, "the test"), BOOL), lambda: first, lambda: second)

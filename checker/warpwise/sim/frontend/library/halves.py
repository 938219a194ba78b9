"""`cuda.fp16` and `cuda.bf16`: the same functions of CUDA C++, for float16 and for bfloat16.

Each is entered under its name in C++. Other spellings, such as `int32_to_bfloat16_rn`, lead there.
"""

import functools
import operator
from collections.abc import Callable

import numpy as np

from warpwise.sim import casting, numeric
from warpwise.sim.frontend import arithmetic
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.library import maths, rounding
from warpwise.sim.frontend.library.maths import Compute
from warpwise.sim.frontend.library.registry import FUNCTIONS, Handler, convert
from warpwise.sim.numeric import BF16, BOOL, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64
from warpwise.sim.values import Scalar, Value, Vector, apply, choose

_HALF = None  # in a signature: the library's own type
_LIBRARIES: dict[str, tuple[str, Callable[[], np.dtype]]] = {
    "cuda.fp16": ("half", lambda: F16),
    "cuda.bf16": ("bfloat16", lambda: numeric.small_float(BF16)),
}
"""How C++ spells each library's type, and that type."""
_INTEGERS = {"short": I16, "ushort": U16, "int": I32, "uint": U32, "ll": I64, "ull": U64}
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_IN_MATH = ("sin", "cos", "tanh", "floor", "ceil", "trunc", "sqrt", "exp", "exp2", "log", "log10")


def _add(name: str, compute: Callable[..., Vector], *signature: np.dtype | None) -> None:
    """`compute` is given the result's type, and then the arguments. `{}` in the name is for the type."""

    def handler_for(path: str, half: Callable[[], np.dtype]) -> Handler:
        def handler(builder: Builder, *arguments: Value) -> Value:
            dtypes = tuple(half() if dtype is _HALF else dtype for dtype in signature)
            operands, result = convert(builder, path, (dtypes,), *arguments)
            for argument, operand in zip(arguments, operands, strict=True):
                require_right_conversion(builder, argument, operand.dtype)
            return apply(functools.partial(compute, result), result, *operands)

        return handler

    for library, (spelling, half) in _LIBRARIES.items():
        path = f"{library}.{name.format(spelling)}"
        FUNCTIONS[path] = handler_for(path, half)


def require_right_conversion(builder: Builder, given: Value, wanted: np.dtype) -> None:
    """numba-cuda converts an integer literal to bfloat16 wrongly, except in a cast or a plain store."""
    if not (isinstance(given, Scalar) and numeric.is_bfloat16(wanted)):
        return
    is_literal = given.fixed and given.made_by is None and given.dtype == I64
    if is_literal and given.known != 0:
        why = f"It keeps the wrong half of a float32's bits. Write `bfloat16({given.known})`."
        builder.fail(f"numba-cuda turns the integer {given.known} into a wrong bfloat16 here", why)


def _rounded(compute: Compute) -> Callable[..., Vector]:
    return lambda dtype, *values: casting.convert(compute(*(each.astype(F64) for each in values)), dtype)


def _define(arity: int, result: np.dtype | None = _HALF, prefix: str = "__h", **computes: Compute) -> None:
    for name, compute in computes.items():
        _add(prefix + name, _rounded(compute), *[_HALF] * arity, result)


def _saturated(compute: Compute) -> Compute:
    """Kept between 0 and 1. NaN becomes 0."""
    return lambda *values: np.fmin(np.fmax(compute(*values), 0), 1)


def _ordered(name: str) -> Compute:
    """False if either number is NaN, even for `ne`."""
    return lambda x, y: getattr(operator, name)(x, y) & ~(np.isnan(x) | np.isnan(y))


def _unordered(name: str) -> Compute:
    return lambda x, y: getattr(operator, name)(x, y) | np.isnan(x) | np.isnan(y)


def _fma(finish: Compute, dtype: np.dtype, *values: Vector) -> Vector:
    return finish(arithmetic.fma(*values).astype(F32)).astype(dtype)


def _from_number(mode: str, dtype: np.dtype, x: Vector) -> Vector:
    return rounding.directed(mode, casting.convert(x, dtype), operator.pos, x)


def _to_integer(mode: str, dtype: np.dtype, x: Vector) -> Vector:
    return casting.clamp(rounding.TO_WHOLE[mode](x.astype(F32)), dtype)


_define(1, prefix="h", **{name: getattr(np, name) for name in (*_IN_MATH, "log2", "rint")})
_define(1, prefix="h", exp10=maths.exp10, rsqrt=maths.rsqrt, rcp=np.reciprocal, tanh_approx=np.tanh)
_define(1, abs=np.abs, neg=np.negative)
_define(1, BOOL, isnan=np.isnan)
_define(1, I32, isinf=lambda x: choose(np.isinf(x), np.sign(x), 0))
_define(2, div=np.divide, max=np.fmax, min=np.fmin, max_nan=np.maximum, min_nan=np.minimum)
for _name in ("add", "sub", "mul"):
    _compute = getattr(operator, _name)
    _define(
        2, _HALF, "__h", **{_name: _compute, f"{_name}_rn": _compute, f"{_name}_sat": _saturated(_compute)}
    )
for _name in _COMPARISONS:
    _define(2, BOOL, "__h", **{_name: _ordered(_name), f"{_name}u": _unordered(_name)})
for _suffix, _finish in (
    ("", operator.pos),
    ("_sat", _saturated(operator.pos)),
    ("_relu", lambda x: np.maximum(x, 0)),
):
    _add(f"__hfma{_suffix}", functools.partial(_fma, _finish), *[_HALF] * 4)

_add("__{}2float", _rounded(operator.pos), _HALF, F32)
_add("__float2{}", _rounded(operator.pos), F32, _HALF)
_add("__double2{}", _rounded(operator.pos), F64, _HALF)
_add("__{}2char_rz", functools.partial(_to_integer, "rz"), _HALF, I8)
_add("__{}2uchar_rz", functools.partial(_to_integer, "rz"), _HALF, U8)
for _mode in rounding.MODES:
    _add(f"__float2{{}}_{_mode}", functools.partial(_from_number, _mode), F32, _HALF)
    for _name, _integer in _INTEGERS.items():
        _add(f"__{_name}2{{}}_{_mode}", functools.partial(_from_number, _mode), _integer, _HALF)
        _add(f"__{{}}2{_name}_{_mode}", functools.partial(_to_integer, _mode), _HALF, _integer)
for _name in ("short", "ushort"):
    _add(f"__{{}}_as_{_name}", lambda dtype, x: x.view(dtype), _HALF, _INTEGERS[_name])
    _add(f"__{_name}_as_{{}}", lambda dtype, x: x.view(dtype), _INTEGERS[_name], _HALF)

# Plain numba has only these spellings.
for _name in ("abs", "neg", "add", "sub", "mul", "div", "fma", "max", "min", *_COMPARISONS):
    FUNCTIONS[f"cuda.fp16.h{_name}"] = FUNCTIONS[f"cuda.fp16.__h{_name}"]


def _overload_for_bfloat16(name: str) -> None:
    for_others = FUNCTIONS[f"math.{name}"]

    def handler(builder: Builder, x: Value, /) -> Value:
        is_bfloat16 = isinstance(x, Scalar) and numeric.is_bfloat16(x.dtype)
        return (FUNCTIONS[f"cuda.bf16.h{name}"] if is_bfloat16 else for_others)(builder, x)

    FUNCTIONS[f"math.{name}"] = handler


for _name in _IN_MATH:  # the rest of `math` takes a bfloat16 as a float32
    _overload_for_bfloat16(_name)

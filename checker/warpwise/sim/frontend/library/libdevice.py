"""The functions of libdevice that have no twin in `math`. Those that do are in `maths`.

numba-cuda declares all of libdevice's integers as signed. So an unsigned function, such as `umulhi`, takes
and gives the same bits under a signed type.
"""

import ctypes
import functools
import math
import operator
from collections.abc import Callable
from fractions import Fraction
from statistics import NormalDist

import numpy as np

from warpwise.sim.casting import clamp
from warpwise.sim.frontend.arithmetic import fma, frexp
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.library import maths, rounding
from warpwise.sim.frontend.library.maths import LIBDEVICE, Compute, define, unsigned, vectorised
from warpwise.sim.frontend.library.registry import FUNCTIONS, convert, elementwise, function
from warpwise.sim.numeric import F16, F32, F64, I16, I32, I64, U32, U64, Signature
from warpwise.sim.values import Group, Value, Vector, apply, choose

_SUFFIXES = {F32: "f", F64: ""}
_ERFCX_SERIES_FROM = 25  # a little further, `erfc` underflows
_ROOT_OF_HALF = rounding.square_root(Fraction(1, 2))
_QUOTIENT_BITS = 3  # how much of the quotient `remquo` gives


def _add(name: str, compute: Compute, *signature: np.dtype) -> None:
    """`signature` is the types of the arguments, and then of the result."""
    elementwise(f"cuda.libdevice.{name}", compute, (signature,))


def _add_pair(name: str, parameters: Signature, *results: tuple[Compute, np.dtype]) -> None:
    """In C these write through pointers. numba-cuda returns a tuple."""

    @function(f"cuda.libdevice.{name}")
    def handler(builder: Builder, *arguments: Value) -> Value:
        operands, _ = convert(builder, f"cuda.libdevice.{name}", ((*parameters, F64),), *arguments)
        return Group(tuple(apply(_giving(dtype, compute), dtype, *operands) for compute, dtype in results))


def _giving(dtype: np.dtype, compute: Compute) -> Compute:
    return lambda *values: compute(*(value.astype(F64) for value in values)).astype(dtype)


# Functions of floats


def _sinpi(x: Vector) -> Vector:
    whole = np.rint(x)
    return np.sin(np.pi * (x - whole)) * (1 - 2 * (whole % 2))


def _cospi(x: Vector) -> Vector:
    return _sinpi(0.5 - np.abs(x - 2 * np.rint(x / 2)))


def _normcdf(x: float) -> float:
    """Far out in the tail `erfc` magnifies the rounding of its argument, so its slope puts that right."""
    z = -x / math.sqrt(2)
    lost = float(-Fraction(x) * _ROOT_OF_HALF - Fraction(z)) if math.isfinite(x) else 0
    return math.erfc(z) / 2 - lost * math.exp(-z * z) / math.sqrt(math.pi)


def _normcdfinv(p: float) -> float:
    return math.copysign(math.inf, p - 0.5) if p in (0, 1) else NormalDist().inv_cdf(p)


def _erfcinv(x: float) -> float:
    return -_normcdfinv(x / 2) / math.sqrt(2)


def _erfinv(x: float) -> float:
    y = math.copysign(_erfcinv(1 - abs(x)), x)
    if abs(x) < 0.5:  # `1 - abs(x)` has lost digits, which a step of Newton's method brings back
        y -= (math.erf(y) - x) * math.sqrt(math.pi) / 2 * math.exp(y * y)
    return y


def _erfcx(x: float) -> float:
    if x < _ERFCX_SERIES_FROM:
        lost = float(Fraction(x) ** 2 - Fraction(x * x))  # in squaring, which `exp` would magnify
        return math.exp(x * x) * (1 + lost) * math.erfc(x)
    terms = (math.prod(range(1, 2 * k, 2)) * (-0.5 / x / x) ** k for k in range(8))  # the asymptotic series
    return sum(terms) / (x * math.sqrt(math.pi))


def _bessel(name: str, order: Vector, x: Vector) -> Vector:
    """The card has none of negative order."""
    of_one = vectorised(lambda n, at: maths.from_c(name, ctypes.c_int)(n, at) if n >= 0 else math.nan)
    return of_one(order, x)


def _logb(x: Vector) -> Vector:
    return choose(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log2(np.abs(x)))


def _ilogb(x: Vector) -> Vector:
    return clamp(choose(np.isnan(x), -np.inf, _logb(x)), I32)


def _low_quotient(x: float, y: float) -> float:
    if not (math.isfinite(x) and math.isfinite(y) and y):
        return 0
    return math.copysign(round(abs(Fraction(x) / Fraction(y))) % 2**_QUOTIENT_BITS, x * y)


define(LIBDEVICE, sinpi=_sinpi, cospi=_cospi, rcbrt=lambda x: 1 / np.cbrt(x), tgamma=vectorised(math.gamma))
define(LIBDEVICE, erfinv=vectorised(_erfinv), erfcinv=vectorised(_erfcinv), erfcx=vectorised(_erfcx))
define(LIBDEVICE, normcdf=vectorised(_normcdf), normcdfinv=vectorised(_normcdfinv))
define(LIBDEVICE, logb=_logb, nearbyint=np.rint, round=rounding.half_away_from_zero)
define(LIBDEVICE, fdim=lambda x, y: choose(x <= y, 0, x - y), arity=2)
for _order in (0, 1):
    define(
        LIBDEVICE,
        arity=1,
        **{f"{kind}{_order}": functools.partial(_bessel, f"{kind}n", _order) for kind in "jy"},
    )

for _real, _f in _SUFFIXES.items():
    _add(f"jn{_f}", functools.partial(_bessel, "jn"), I32, _real, _real)
    _add(f"yn{_f}", functools.partial(_bessel, "yn"), I32, _real, _real)
    _add(f"ldexp{_f}", np.ldexp, _real, I32, _real)
    _add(f"scalbn{_f}", np.ldexp, _real, I32, _real)
    _add(f"powi{_f}", _giving(_real, np.pow), _real, I32, _real)
    _add(f"fma{_f}", fma, _real, _real, _real, _real)
    _add(f"nextafter{_f}", np.nextafter, _real, _real, _real)
    _add(f"ilogb{_f}", _ilogb, _real, I32)
    for _name in ("isnan", "isinf", "signbit"):
        _add(f"{_name}{_f or 'd'}", getattr(np, _name), _real, I32)
    _add_pair(f"sincos{_f}", (_real,), (np.sin, _real), (np.cos, _real))
    _add_pair(f"sincospi{_f}", (_real,), (_sinpi, _real), (_cospi, _real))
    _add_pair(f"frexp{_f}", (_real,), (lambda x: frexp(x)[0], _real), (lambda x: frexp(x)[1], I32))
    _add_pair(f"modf{_f}", (_real,), (lambda x: np.modf(x)[0], _real), (np.trunc, _real))
    _add_pair(
        f"remquo{_f}", (_real, _real), (vectorised(math.remainder), _real), (vectorised(_low_quotient), I32)
    )
_add("finitef", np.isfinite, F32, I32)
_add("isfinited", np.isfinite, F64, I32)
_add("saturatef", lambda x: np.fmin(np.fmax(x, 0), 1), F32, F32)

# The card's fast approximations are simulated by the accurate functions.
_add("fast_fdividef", operator.truediv, F32, F32, F32)
for _name in ("sin", "cos", "sincos", "tan", "exp", "exp10", "log", "log2", "log10", "pow"):
    FUNCTIONS[f"cuda.libdevice.fast_{_name}f"] = FUNCTIONS[f"cuda.libdevice.{_name}f"]


# Arithmetic and conversions with a rounding mode


def _add_rounded(stem: str, compute: Compute, exact: Callable[..., Fraction], *signature: np.dtype) -> None:
    """`compute` rounds to nearest. `exact` does the same with fractions, and does not round."""

    def rounded(mode: str, *operands: Vector) -> Vector:
        return rounding.directed(mode, compute(*operands).astype(signature[-1]), exact, *operands)

    for mode in rounding.MODES:
        _add(f"{stem}_{mode}", functools.partial(rounded, mode), *signature)


def _to_integer(to_whole: Compute, integer: np.dtype, x: Vector) -> Vector:
    return clamp(to_whole(x), integer)


def _to_float(mode: str, integer: np.dtype, real: np.dtype, bits: Vector) -> Vector:
    x = bits.astype(integer)
    return rounding.directed(mode, x.astype(real), operator.pos, x)


def _signed(integer: np.dtype) -> np.dtype:
    return I32 if integer.itemsize == 4 else I64


for _real, _letter in ((F32, "f"), (F64, "d")):
    for _name, _operator in (("add", operator.add), ("mul", operator.mul), ("div", operator.truediv)):
        _add_rounded(_letter + _name, _operator, _operator, _real, _real, _real)
    _add_rounded(f"{_letter}rcp", np.reciprocal, lambda x: 1 / x, _real, _real)
    _add_rounded(f"{_letter}sqrt", np.sqrt, rounding.square_root, _real, _real)
    _add_rounded(f"fma{_SUFFIXES[_real]}", fma, lambda a, b, c: a * b + c, *[_real] * 4)
_add_rounded("fsub", operator.sub, operator.sub, F32, F32, F32)
_add_rounded("double2float", operator.pos, operator.pos, F64, F32)
_add("frsqrt_rn", _giving(F32, maths.rsqrt), F32, F32)

for _real, _real_name in ((F32, "float"), (F64, "double")):
    for _integer, _name in ((I32, "int"), (U32, "uint"), (I64, "ll"), (U64, "ull")):
        for _mode, _to_whole in rounding.TO_WHOLE.items():
            _convert = functools.partial(_to_integer, _to_whole, _integer)
            _add(f"{_real_name}2{_name}_{_mode}", _convert, _real, _signed(_integer))
            if _mode == "rn" or _real == F32 or _integer.itemsize == 8:  # float64 holds any 32 bits exactly
                _convert = functools.partial(_to_float, _mode, _integer, _real)
                _add(f"{_name}2{_real_name}_{_mode}", _convert, _signed(_integer), _real)
    _add(f"llrint{_SUFFIXES[_real]}", functools.partial(_to_integer, np.rint, I64), _real, I64)
    _add(
        f"llround{_SUFFIXES[_real]}",
        functools.partial(_to_integer, rounding.half_away_from_zero, I64),
        _real,
        I64,
    )

# The same bits as another type

_add("float_as_int", lambda x: x.view(I32), F32, I32)
_add("int_as_float", lambda x: x.view(F32), I32, F32)
_add("double_as_longlong", lambda x: x.view(I64), F64, I64)
_add("longlong_as_double", lambda x: x.view(F64), I64, F64)
_add("double2hiint", lambda x: x.view(I64) >> 32, F64, I32)
_add("double2loint", lambda x: x.view(I64), F64, I32)
_add("hiloint2double", lambda high, low: _joined(high, low).view(F64), I32, I32, F64)
_add("float2half_rn", lambda x: choose(np.isnan(x), 0x7FFF, x.astype(F16).view(I16)), F32, I16)
_add("half2float", lambda x: x.view(F16), I16, F32)


# Functions of integers


def _joined(high: Vector, low: Vector) -> Vector:
    return unsigned(high).astype(U64) << 32 | unsigned(low)


def _byte_perm(x: Vector, y: Vector, selector: Vector) -> Vector:
    """Each hexadecimal digit of the selector picks one of the eight bytes of `y` and `x`."""
    source = _joined(y, x)
    picks = ((unsigned(selector) >> 4 * place) & 7 for place in range(4))
    return sum(((source >> 8 * pick) & 0xFF) << 8 * place for place, pick in enumerate(picks))


def _high_product(a: Vector, b: Vector) -> Vector:
    """The upper half of a product of 128 bits, by long multiplication with digits of 32."""
    a_high, a_low = divmod(a, 2**32)
    b_high, b_low = divmod(b, 2**32)
    carry = (unsigned(a_low) * unsigned(b_low) >> 32).astype(a.dtype)
    first_high, first_low = divmod(a_high * b_low + carry, 2**32)
    return a_high * b_high + first_high + ((a_low * b_high + first_low) >> 32)


def _low_24_bits(x: Vector) -> Vector:
    """`x` has 64 bits. If it is signed, bit 23 becomes its sign."""
    return x << 40 >> 40


def _widened(compute: Compute, is_signed: bool) -> Compute:
    """The same in 64 bits, where nothing of 32 overflows."""
    if is_signed:
        return lambda *values: compute(*(value.astype(I64) for value in values))
    return lambda *values: compute(*(unsigned(value).astype(U64) for value in values))


for _u in ("", "u"):
    _wide = functools.partial(_widened, is_signed=not _u)
    for _name, _pick in (("max", np.maximum), ("min", np.minimum)):
        _add(f"{_u}{_name}", _wide(_pick), I32, I32, I32)
        _add(f"{_u}ll{_name}", _wide(_pick), I64, I64, I64)
    _add(f"{_u}hadd", _wide(lambda a, b: (a + b) >> 1), I32, I32, I32)
    _add(f"{_u}rhadd", _wide(lambda a, b: (a + b + 1) >> 1), I32, I32, I32)
    _add(f"{_u}mul24", _wide(lambda a, b: _low_24_bits(a) * _low_24_bits(b)), I32, I32, I32)
    _add(f"{_u}mulhi", _wide(lambda a, b: a * b >> 32), I32, I32, I32)
    _add(f"{_u}mul64hi", _wide(_high_product), I64, I64, I64)
    _add(f"{_u}sad", _wide(lambda a, b, c: np.maximum(a, b) - np.minimum(a, b) + c), I32, I32, I32, I32)
for _integer, _ll in ((I32, ""), (I64, "ll")):
    _add(f"{_ll}abs", np.abs, _integer, _integer)
    _add(f"brev{_ll}", lambda x: maths.reverse(unsigned(x)), _integer, _integer)
    _add(f"clz{_ll}", maths.leading_zeros, _integer, I32)
    _add(f"ffs{_ll}", maths.first_set, _integer, I32)
    _add(f"popc{_ll}", lambda x: np.bitwise_count(unsigned(x)), _integer, I32)
_add("byte_perm", _byte_perm, I32, I32, I32, I32)

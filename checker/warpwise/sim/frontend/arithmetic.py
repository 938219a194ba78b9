"""The arithmetic in which a card differs from NumPy, for all threads at once."""

import numpy as np

from warpwise.sim import casting
from warpwise.sim.numeric import F64, I64, U64
from warpwise.sim.values import Vector, choose

_LOWEST = np.int64(np.iinfo(I64).min)
_MOST_SQUARING = 2**16  # for a larger exponent, numba calls `pow`
_EXACT_DIGITS = 22  # 1e22 is the largest power of ten that a float64 holds exactly


def make_complex(real: Vector, imag: Vector) -> Vector:
    """`real + 1j * imag` would spread a NaN or an infinity to the other part."""
    result = np.empty(np.broadcast(real, imag).shape, np.result_type(real, imag, np.complex64))
    result.real, result.imag = real, imag
    return result[()]


def frexp(x: Vector) -> tuple[Vector, Vector]:
    """The exponent of an infinity or a NaN is 0. C leaves that open, and some libraries give garbage."""
    fraction, exponent = np.frexp(x)
    return fraction, choose(np.isfinite(x), exponent, 0)


def _two_sum(a: Vector, b: Vector) -> tuple[Vector, Vector]:
    """Knuth's: the rounded sum, and its error."""
    total = a + b
    added = total - a
    return total, (a - (total - added)) + (b - added)


def _two_product(a: Vector, b: Vector) -> tuple[Vector, Vector]:
    """Dekker's: the rounded product, and its error."""

    def split(x: Vector) -> tuple[Vector, Vector]:  # into halves of 26 bits, whose products are exact
        fraction, exponent = np.frexp(x)
        high = np.ldexp(np.rint(fraction * 2**26), exponent - 26)
        return high, x - high

    a_high, a_low = split(a)
    b_high, b_low = split(b)
    product = a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def fma(a: Vector, b: Vector, c: Vector) -> Vector:
    """`a * b + c`, rounded only once, by Boldo and Melquiond's algorithm."""
    if a.dtype != F64:  # then float64 holds the product exactly
        total = casting.to_odd(*_two_sum(a.astype(F64) * b.astype(F64), c.astype(F64)))
        return casting.convert(total, a.dtype)
    product, product_error = _two_product(a, b)
    total, sum_error = _two_sum(product, c)
    error = casting.to_odd(*_two_sum(product_error, sum_error))
    return choose(np.isfinite(error) & (error != 0), total + error, total)


def floor_divide_signed(x: Vector, y: Vector) -> Vector:
    """The one quotient that overflows is 0."""
    quotient = x // y
    negates = y == -1
    return choose(negates & (x == _LOWEST), 0, quotient) if negates.any() else quotient


def _fmod(x: Vector, y: Vector) -> Vector:
    """The compiler takes the quotient first. So unlike C's, this is inexact if the quotient is huge."""
    size, step = np.abs(x), np.abs(y)
    rest = fma(-np.floor(size / step), step, size)
    return choose(x < 0, -rest, rest)


def _has_other_sign(rest: Vector, y: Vector) -> Vector:
    return (rest != 0) & ((rest < 0) != (y < 0))


def modulo_floats(x: Vector, y: Vector) -> Vector:
    """The result has the sign of `y`."""
    rest = _fmod(x, y)
    return choose(_has_other_sign(rest, y), rest + y, choose(rest == 0, np.copysign(rest, y), rest))


def floor_divide_floats(x: Vector, y: Vector) -> Vector:
    """As in CPython, the remainder is taken off first, and what is left is close to a whole number."""
    rest = _fmod(x, y)
    quotient = (x - rest) / y - _has_other_sign(rest, y)
    whole = np.floor(quotient)
    whole = choose(quotient == 0, np.copysign(quotient, x / y), whole + (quotient - whole > 0.5))
    return choose(y == 0, x / y, whole)


def power(base: Vector, exponent: Vector) -> Vector:
    if exponent.dtype.kind == "f":
        return np.power(base, exponent)
    if exponent.dtype.kind == "c":
        return _complex_power(base, exponent)
    bits = np.abs(exponent.astype(I64)).astype(U64) if exponent.dtype.kind == "i" else exponent
    is_huge = bits > _MOST_SQUARING
    if is_huge.any():
        result = casting.convert(np.power(base.astype(F64), exponent.astype(F64)), base.dtype)
        result = choose(is_huge, result, power(base, choose(is_huge, 0, exponent)))
    else:
        result = _by_squaring(base, bits)
        if base.dtype.kind == "f":
            result = choose(exponent < 0, 1 / result, result)
    if base.dtype.kind != "i":
        return result
    # A negative power of an integer is a fraction, which is cut to 0, unless the base is 1 or -1.
    fraction = choose(base == 0, _LOWEST, 0)
    return choose((exponent < 0) & (np.abs(base) != 1), fraction, result)


def _by_squaring(base: Vector, bits: Vector) -> Vector:
    """That rounds differently from `pow`."""
    result = np.ones_like(base)[()]
    square = base
    while bits.any():
        result = choose(bits & 1, result * square, result)
        square = square * square
        bits = bits >> 1
    return result


def _complex_power(base: Vector, exponent: Vector) -> Vector:
    """In polar form, even for a square."""
    radius, angle = np.hypot(base.real, base.imag), np.angle(base)
    length, phase = np.power(radius, exponent.real), angle * exponent.real
    is_real = exponent.imag == 0
    length = choose(is_real, length, length / np.exp(angle * exponent.imag))
    phase = choose(is_real, phase, phase + exponent.imag * np.log(radius))
    result = length * make_complex(np.cos(phase), np.sin(phase))
    both_imaginary = (base.real == 0) & (exponent.real == 0)  # numba-cuda takes such a base for zero
    return choose(exponent == 0, 1, choose(both_imaginary, 0, result))


def round_to(x: Vector, digits: Vector) -> Vector:
    """`round(x, digits)`. It goes by way of an int64, so it is wrong where the digits kept overflow one."""
    x, ten = x.astype(F64), F64.type(10)
    in_two_steps = digits > _EXACT_DIGITS  # their product could overflow
    scale = power(ten, choose(in_two_steps, digits - _EXACT_DIGITS, np.abs(digits)))
    more = choose(in_two_steps, 10.0**_EXACT_DIGITS, 1.0)
    scaled = choose(digits < 0, x / scale, x * scale * more)
    whole = casting.clamp(np.rint(scaled), I64).astype(F64)
    rounded = choose(digits < 0, whole * scale, whole / more / scale)
    return choose(np.isfinite(x) & ~np.isinf(scaled), rounded, x)

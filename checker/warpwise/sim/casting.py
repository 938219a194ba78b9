"""What a conversion from one type to another does to the numbers, as measured on an H100."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from warpwise.sim.numeric import BOOL, E5M2, E8M0, F16, F32, F64, I64, U8, is_bfloat16, is_fp8, is_time

Numbers = Any  # a NumPy array or a NumPy number

_FP8_NAN = 0x7F
_SOFTWARE_E5M2_NAN = 0x7E  # a card has no instruction that starts from a float64
_LARGEST_E5M2, _LARGEST_E4M3 = 57344, 448
_E8M0_BIAS, _E8M0_NAN = 127, 0xFF
_DROPPED_BITS = 11  # how many more an int64 has than a float64's significand


def convert(values: Numbers, dtype: np.dtype) -> Numbers:
    return converter(values.dtype, dtype)(values)


@functools.cache
def converter(source: np.dtype, target: np.dtype) -> Callable[[Numbers], Numbers]:
    """The way is chosen once, while the kernel is translated."""
    if is_time(source):
        return lambda x: convert(x.view(I64), target)
    if is_time(target):
        return lambda x: convert(x, I64).view(target)
    if is_bfloat16(source) or is_fp8(source):
        from_float32 = clamp if target.kind in "iu" else convert
        return lambda x: from_float32(x.astype(F32), target)
    if is_bfloat16(target):
        return lambda x: _float32_to_odd(x).astype(target)
    if is_fp8(target):
        return lambda x: to_fp8(x, target).view(target)
    if target == BOOL:
        return lambda x: x != 0
    if source.kind != "f" or target.kind not in "iu":
        return lambda x: x.astype(target)
    if source == F16:  # numba-cuda rounds these
        return lambda x: clamp(np.rint(x), target)
    if target.itemsize == 1:  # it converts to 16 bits, and drops the top
        return lambda x: clamp(x, np.dtype(f"{target.kind}2")).astype(target)
    return lambda x: clamp(x, target)


def clamp(values: Numbers, dtype: np.dtype) -> Numbers:
    """PTX's `cvt` to an integer: toward zero, and no further than the type reaches.

    NaN gives the top bit alone if either type has 64 bits, and otherwise 0.
    """
    limits = np.iinfo(dtype)
    top_bit = limits.min or limits.max // 2 + 1
    for_nan = top_bit if 8 in (values.dtype.itemsize, dtype.itemsize) else 0
    wide = np.where(np.isnan(values), float(for_nan), values.astype(F64))
    too_large = wide >= limits.max
    inside = np.where(too_large, 0, np.maximum(wide, limits.min)).astype(dtype)
    return np.where(too_large, dtype.type(limits.max), inside)[()]  # a number stays a number


def to_odd(nearest: Numbers, error: Numbers) -> Numbers:
    """`nearest + error`, *rounded to odd*: if it is inexact, to the neighbour whose last bit is 1.

    That bit remembers that something was lost, so a second, coarser rounding is as good as a single one.
    """
    is_even = nearest.view(f"u{nearest.dtype.itemsize}") % 2 == 0
    neighbour = np.nextafter(nearest, np.copysign(np.inf, error).astype(nearest.dtype))
    return np.where(is_even & (np.abs(error) > 0), neighbour, nearest)[()]


def _float64_to_odd(values: Numbers) -> Numbers:
    if values.dtype.kind not in "iu" or values.dtype.itemsize < 8:
        return values.astype(F64)
    low = values % 2**_DROPPED_BITS
    high, low = (values - low).astype(F64), low.astype(F64)  # both are exact
    nearest = high + low
    return to_odd(nearest, low - (nearest - high))


def _float32_to_odd(values: Numbers) -> Numbers:
    """ml_dtypes gets to its types by way of float32, which would round twice."""
    if values.dtype == F32:
        return values
    wide = _float64_to_odd(values)
    nearest = wide.astype(F32)
    return to_odd(nearest, wide - nearest)


def to_fp8(values: Numbers, dtype: np.dtype, saturate: bool = True, up: bool = True) -> Numbers:
    """The bits. Without `saturate`, overflow gives infinity or NaN. E8M0 rounds `up`, or else down."""
    name = dtype.type.__name__
    if name == E8M0:
        return _to_power_of_two(np.abs(_float64_to_odd(values)), saturate, up)
    nan = _SOFTWARE_E5M2_NAN if name == E5M2 and values.dtype == F64 else _FP8_NAN
    values = _float32_to_odd(values)
    if saturate:
        largest = _LARGEST_E5M2 if name == E5M2 else _LARGEST_E4M3
        values = np.clip(values, -largest, largest)
    return np.where(np.isnan(values), U8.type(nan), values.astype(dtype).view(U8))[()]


def _to_power_of_two(size: Numbers, saturate: bool, up: bool) -> Numbers:
    fraction, exponent = np.frexp(np.clip(size, 2.0**-_E8M0_BIAS, 2.0 ** (_E8M0_BIAS + 1)))
    bits = exponent - 1 + _E8M0_BIAS
    if up:
        bits = bits + (fraction > 0.5)
    stays_finite = saturate or (not up and np.isfinite(size))
    bits = np.where(stays_finite, np.minimum(bits, _E8M0_NAN - 1), bits)
    return np.where(np.isnan(size), _E8M0_NAN, bits).astype(U8)[()]

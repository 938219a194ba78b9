"""Conversions between float32 and the tensor cores' formats, and `ex2`. A pair has its first value lowest."""

from typing import Any

import numpy as np

from warpwise.ptx.elements import FLOATS, STORAGE, TF32_BITS, encode
from warpwise.staging.forms import Operation
from warpwise.staging.instruction import ADA, AMPERE, ANY_CARD, Instruction, Needs, Result, Value

__all__ = ["cvt_bf16x2", "cvt_e4m3x2", "cvt_e5m2x2", "cvt_f16x2", "cvt_tf32"]
__all__ += ["ex2", "unpack_bf16x2", "unpack_f16x2"]


_TF32_HALF_ULP = 0x1000  # Adding half of tf32's lowest bit, before the rest is dropped, rounds to nearest.
_LARGEST = {name: FLOATS[name].largest for name in ("e4m3", "e5m2")}  # These clamp what is too large.


@Operation
def cvt_f16x2(low: Any, high: Any) -> Any:
    """Two float16 in a uint32, each rounded to nearest. `low` is the one that comes first in memory."""
    return _pack("f16", low, high, AMPERE)


@Operation
def cvt_bf16x2(low: Any, high: Any) -> Any:
    """Two bfloat16 in a uint32, each rounded to nearest."""
    return _pack("bf16", low, high, AMPERE)


@Operation
def cvt_e4m3x2(low: Any, high: Any) -> Any:
    """Two fp8 in a uint16. What is too large becomes ±448."""
    return _pack("e4m3", low, high, ADA)


@Operation
def cvt_e5m2x2(low: Any, high: Any) -> Any:
    """Two fp8 in a uint16. What is too large becomes ±57,344."""
    return _pack("e5m2", low, high, ADA)


@Operation
def cvt_tf32(value: Any) -> Any:
    """A float32 rounded to 10 bits of fraction, ties away from zero. A tensor core would drop the rest."""

    def computes(value: Any) -> Any:
        bits = value.view(np.uint32)
        nudged = np.where(np.isfinite(value), bits + np.uint32(_TF32_HALF_ULP), bits)
        return ((nudged & np.uint32(TF32_BITS)).view(np.float32),)

    ptx = "{ .reg .b32 t; cvt.rna.tf32.f32 t, <value>; mov.b32 <rounded>, t; }"
    convert = Instruction("cvt_tf32", ptx, AMPERE, computes=computes)
    return convert.issue(rounded=Result(np.float32), value=Value(value, np.float32))[0]


@Operation
def unpack_f16x2(pair: Any) -> Any:
    """The two float16 in a uint32, as float32."""
    ptx = "{ .reg .b16 l, h; mov.b32 {l, h}, <pair>; cvt.f32.f16 <low>, l; cvt.f32.f16 <high>, h; }"
    return _unpack("f16", ptx, pair)


@Operation
def unpack_bf16x2(pair: Any) -> Any:
    """The two bfloat16 in a uint32, as float32. A bfloat16 is just the top half of one."""
    ptx = "{ .reg .b32 l, h; shl.b32 l, <pair>, 16; and.b32 h, <pair>, 0xFFFF0000; "
    ptx += "mov.b32 <low>, l; mov.b32 <high>, h; }"
    return _unpack("bf16", ptx, pair)


@Operation
def ex2(power: Any) -> Any:
    """2 to this power in one instruction, right to about 2 units in the last place. Tiny results are 0."""

    def computes(power: Any) -> Any:
        exact = np.exp2(power.astype(np.float64))
        return (np.where(exact < np.finfo(np.float32).tiny, 0, exact).astype(np.float32),)

    raise_two = Instruction("ex2", "ex2.approx.ftz.f32 <result>, <power>;", ANY_CARD, computes=computes)
    return raise_two.issue(result=Result(np.float32), power=Value(power, np.float32))[0]


def _pack(element: str, low: Any, high: Any, needs: Needs) -> Any:
    size = STORAGE[element].itemsize
    half, pair = np.dtype(f"u{size}"), np.dtype(f"u{2 * size}")
    limit = _LARGEST.get(element, np.inf)
    nan = np.iinfo(half).max >> 1  # The card has one NaN: every bit but the sign.

    def bits(value: Any) -> Any:
        rounded = encode(np.clip(value, -limit, limit), element).view(half)
        return np.where(np.isnan(value), nan, rounded).astype(pair)

    def computes(low: Any, high: Any) -> Any:
        return (bits(low) | (bits(high) << pair.type(8 * size)),)

    rounding = "rn.satfinite" if element in _LARGEST else "rn"
    ptx = f"cvt.{rounding}.{element}x2.f32 <pair>, <high>, <low>;"
    pack = Instruction(f"cvt_{element}x2", ptx, needs, computes=computes)
    return pack.issue(pair=Result(pair), low=Value(low, np.float32), high=Value(high, np.float32))[0]


def _unpack(element: str, ptx: str, pair: Any) -> Any:
    def computes(pair: Any) -> Any:
        halves = (np.asarray(each).astype(np.uint16) for each in (pair, pair >> 16))
        if element == "bf16":
            return tuple((half.astype(np.uint32) << 16).view(np.float32) for half in halves)
        return tuple(half.view(np.float16).astype(np.float32) for half in halves)

    return Instruction(f"unpack_{element}x2", ptx, ANY_CARD, computes=computes).issue(
        low=Result(np.float32), high=Result(np.float32), pair=Value(pair, np.uint32, "the pair")
    )

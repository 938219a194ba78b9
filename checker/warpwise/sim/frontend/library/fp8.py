"""numba-cuda's floats of 8 bits. A kernel can convert to and from them, but has no arithmetic on them."""

import numpy as np

from warpwise.sim import casting, numeric
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.kinds import is_group
from warpwise.sim.frontend.library.registry import convert, family, function
from warpwise.sim.numeric import BF16, BOOL, E4M3, E5M2, E8M0, F32, F64, U8, U16, small_float
from warpwise.sim.values import Group, Scalar, Value, Vector, apply, cast, choose, constant, describe

_TYPES = {"e4m3": E4M3, "e5m2": E5M2, "e8m0": E8M0}
_RAW = "raw bfloat16"  # a structure whose one field has the bits
_SOURCES = {"float": F32, "double": F64}
# The values of C++'s enums.
_SATURATE = _AS_E5M2 = 1
_ROUND_TO_ZERO, _ROUND_UP = 1, 2


@family("cuda.fp8.fp8_{}", _TYPES)
def _construct(name: str, builder: Builder, value: Value | None = None) -> Value:
    number = builder.number(value or constant(0), f"the argument of `fp8_{name}`")
    if number.dtype.kind in "cmM" or numeric.is_fp8(number.dtype):
        builder.refuse(f"`fp8_{name}` cannot be called with {describe(number)}")
    return cast(number, small_float(_TYPES[name]))


@function("cuda.fp8.cvt_e8m0_to_bf16raw")
def _to_raw(builder: Builder, bits: Value) -> Value:
    def widen(x: Vector) -> Vector:
        number = x.view(small_float(E8M0)).astype(F32)
        return choose(np.isnan(number), 0x7FFF, number.astype(small_float(BF16)).view(U16))

    operands, _ = convert(builder, "cvt_e8m0_to_bf16raw", ((U8, U16),), bits)
    return Group((apply(widen, U16, *operands),), _RAW, ("x",))


@family("cuda.fp8.cvt_{}_to_fp8", (*_SOURCES, "bfloat16raw"))
def _to_fp8(source: str, builder: Builder, value: Value, saturation: Value, interpretation: Value) -> Scalar:
    def encode(x: Vector, saturates: Vector, kind: Vector) -> Vector:
        as_e5m2, as_e4m3 = (_bits(x, name, saturates) for name in (E5M2, E4M3))
        return choose(kind == _AS_E5M2, as_e5m2, as_e4m3)

    options = (
        _member(builder, saturation, "saturation_t"),
        _member(builder, interpretation, "fp8_interpretation_t"),
    )
    return apply(encode, U8, _number(builder, source, value), *options)


@family("cuda.fp8.cvt_{}_to_e8m0", (*_SOURCES, "bfloat16raw"))
def _to_e8m0(source: str, builder: Builder, value: Value, saturation: Value, rounding: Value) -> Scalar:
    def encode(x: Vector, saturates: Vector, mode: Vector) -> Vector:
        return choose(mode == _ROUND_UP, _bits(x, E8M0, saturates), _bits(x, E8M0, saturates, up=False))

    mode = _member(builder, rounding, "cudaRoundMode")
    exists = apply(lambda given: (given == _ROUND_TO_ZERO) | (given == _ROUND_UP), BOOL, mode)
    builder.require(exists, "error", "E8M0 rounds only with `cudaRoundZero` or `cudaRoundPosInf`")
    return apply(
        encode, U8, _number(builder, source, value), _member(builder, saturation, "saturation_t"), mode
    )


@family("cuda.fp8.cvt_{}x2", (f"{source}2_to_{target}" for source in _SOURCES for target in ("fp8", "e8m0")))
def _pack_two(name: str, builder: Builder, pair: Value, saturation: Value, option: Value) -> Value:
    source, target = name.split("2_to_")
    vector = f"{_SOURCES[source]}x2"
    if not is_group(pair, vector):
        builder.refuse(f"a {vector} is needed here, not {describe(pair)}")
    encode = _to_fp8 if target == "fp8" else _to_e8m0
    low, high = (cast(encode(source, builder, part, saturation, option), U16) for part in pair.items)
    return apply(lambda x, y: x | y << 8, U16, low, high)


def _bits(x: Vector, name: str, saturation: Vector, up: bool = True) -> Vector:
    saturated, overflowing = (casting.to_fp8(x, small_float(name), each, up) for each in (True, False))
    return choose(saturation == _SATURATE, saturated, overflowing)


def _number(builder: Builder, source: str, value: Value) -> Scalar:
    if source in _SOURCES:
        return builder.converted(value, _SOURCES[source], "the number to convert")
    if not is_group(value, _RAW):
        builder.refuse(f"a {_RAW} is needed here, not {describe(value)}")
    return apply(
        lambda bits: bits.view(small_float(BF16)).astype(F32), F32, builder.number(value.items[0], "it")
    )


def _member(builder: Builder, value: Value, enum: str) -> Scalar:
    if not (isinstance(value, Scalar) and value.enum and value.enum.__name__ == enum):
        builder.refuse(f"a member of `{enum}` is needed here, not {describe(value)}")
    return value

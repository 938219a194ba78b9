"""The number formats of the tensor cores, by their names in PTX.

numba has no arrays of bfloat16 or fp8, so a kernel holds their bits in unsigned integers of the same size.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from warpwise.hardware import REGISTER_BYTES
from warpwise.staging.values import Buffer, CompileError, describe

STORAGE: dict[str, np.dtype] = {  # the type of the arrays that hold each format
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(np.uint16),
    "tf32": np.dtype(np.float32),
    "e4m3": np.dtype(np.uint8),
    "e5m2": np.dtype(np.uint8),
    "s8": np.dtype(np.int8),
    "u8": np.dtype(np.uint8),
    "f32": np.dtype(np.float32),
    "s32": np.dtype(np.int32),
}

TF32_BITS = 0xFFFFE000  # the bits of a float32 that tf32 keeps: all but the lowest 13 of the fraction


@dataclass(frozen=True)
class Float:
    """A sign, then so many bits of exponent, then so many of fraction, as in IEEE 754."""

    exponent: int
    fraction: int
    has_infinity: bool = True  # If not, the top exponent has numbers too, and only all ones is NaN.

    @property
    def largest(self) -> float:
        return float(self._magnitude(np.array(self._overflow - 1)))

    def numbers(self, bits: np.ndarray) -> np.ndarray:
        return self._table[bits]

    def bits(self, numbers: np.ndarray) -> np.ndarray:
        """Rounds to nearest, with ties to even. What is too large becomes infinity, or else NaN."""
        magnitude = np.fmin(np.abs(numbers), np.finfo(np.float32).max)
        power = np.frexp(np.maximum(magnitude, 2.0**self._lowest_power))[1] - 1
        # The leading 1 of a normal number carries into the exponent, and so does rounding up.
        significand = np.rint(np.ldexp(magnitude, self.fraction - power)).astype(np.int32)
        bits = np.minimum(((power - self._lowest_power) << self.fraction) + significand, self._overflow)
        quiet_nan = self._overflow | 1 << self.fraction - 1
        return np.where(np.isnan(numbers), quiet_nan, bits) + self._sign * np.signbit(numbers)

    @property
    def _sign(self) -> int:
        return 1 << self.exponent + self.fraction

    @property
    def _lowest_power(self) -> int:
        """That of the smallest normal number, which the subnormal ones share."""
        return 2 - (1 << self.exponent - 1)

    @property
    def _overflow(self) -> int:
        """The bits that follow those of the largest number."""
        return self._sign - (1 << self.fraction if self.has_infinity else 1)

    def _magnitude(self, bits: np.ndarray) -> np.ndarray:
        above_lowest = np.maximum((bits >> self.fraction) - 1, 0)
        significand = bits - (above_lowest << self.fraction)
        return significand * 2.0 ** (above_lowest + self._lowest_power - self.fraction)

    @cached_property
    def _table(self) -> np.ndarray:
        positive = self._magnitude(np.arange(self._sign))
        positive[self._overflow :] = np.nan
        if self.has_infinity:
            positive[self._overflow] = np.inf
        return np.concatenate([positive, -positive])


FLOATS = {
    "f32": Float(8, 23),
    "tf32": Float(8, 10),
    "bf16": Float(8, 7),
    "f16": Float(5, 10),
    "e5m2": Float(5, 2),
    "e4m3": Float(4, 3, has_infinity=False),
}
_NOT_IN_NUMPY = ("bf16", "e5m2", "e4m3")


def decode(data: np.ndarray, element: str) -> np.ndarray:
    """The numbers that a tensor core sees in these bytes, as float64."""
    data = np.ascontiguousarray(data)
    if element == "tf32":
        data = data.view(np.uint32) & np.uint32(TF32_BITS)
    stored = data.view(STORAGE[element])
    return FLOATS[element].numbers(stored) if element in _NOT_IN_NUMPY else stored.astype(np.float64)


def encode(values: np.ndarray, element: str) -> np.ndarray:
    """The nearest numbers of that format, in the type that a kernel holds them in. Integers wrap round."""
    values = np.asarray(values)
    if element in _NOT_IN_NUMPY:
        values = np.asarray(FLOATS[element].bits(values.astype(np.float32)))  # a card starts from float32 too
    elif element in ("s8", "u8", "s32"):
        values = values.astype(np.int64)  # A float that is out of range would not wrap.
    return values.astype(STORAGE[element], order="C")


def register_type(array: Buffer, user: str) -> str:
    """PTX's type for the array's elements. `user` is who needs them to fill a register each."""
    if array.dtype.itemsize != REGISTER_BYTES:
        raise CompileError(f"{user} needs 32-bit elements, but `{array.label}` is {describe(array)}")
    return "f32" if array.dtype.kind == "f" else "b32"

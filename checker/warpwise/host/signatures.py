"""A launch of a kernel whose decorator gives its signature: numbers are converted, and arrays have to fit."""

import operator
from typing import Any

import numpy as np
from numba import types

from warpwise.diagnostics.findings import Fault, Finding
from warpwise.gpu.overloads import dtype_of
from warpwise.host.card import CARD
from warpwise.host.errors import NotSimulated
from warpwise.host.memory import bytes_at
from warpwise.source.function import tuple_like

_SAMPLE_EXTENT = 2


class NoSample(NotSimulated):
    pass


def sample(numba_type: Any) -> Any:
    """A value of that type, with which to translate a kernel that has not been launched."""
    if isinstance(numba_type, types.BaseTuple) and not isinstance(numba_type, types.BaseNamedTuple):
        return tuple(map(sample, numba_type))
    is_array = isinstance(numba_type, types.Array)
    dtype = dtype_of(numba_type.dtype if is_array else numba_type)
    if dtype is None:
        raise NoSample(f"compiling for the type {numba_type} before a launch")
    if not is_array:
        return np.ones((), dtype)[()]
    return np.zeros((_SAMPLE_EXTENT,) * numba_type.ndim, dtype, "F" if numba_type.layout == "F" else "C")


def as_declared(name: str, value: Any, numba_type: Any) -> Any:
    """Raises `Fault` where a card would go on with nonsense."""
    if isinstance(numba_type, types.CPointer):
        return _pointed_at(operator.index(value), dtype_of(numba_type.dtype) or np.dtype(np.uint8))
    if isinstance(numba_type, types.BaseTuple) and isinstance(value, tuple) and len(value) == len(numba_type):
        return tuple_like(value, (as_declared(name, *pair) for pair in zip(value, numba_type, strict=True)))
    if isinstance(numba_type, types.Array) and isinstance(value, np.ndarray):
        return _as_declared_array(name, value, numba_type)
    if isinstance(numba_type, types.Array) and isinstance(value, int | float | complex | np.number):
        raise _mismatch(name, "a number", numba_type)
    dtype = dtype_of(numba_type)
    if dtype is None or dtype.names:
        return value
    if dtype.kind in "iu":  # a float is an error, and an integer that is too large wraps round
        return np.uint64(operator.index(value) % 2**64).astype(dtype)
    if isinstance(value, np.ndarray):
        raise _mismatch(name, "an array", numba_type)
    return dtype.type(value)


def _pointed_at(address: int, dtype: np.dtype) -> np.ndarray:
    """A pointer is indexed as an array is that reaches to the end of the allocation."""
    buffer = CARD.buffer_at(address)
    elements = (buffer.address + buffer.nbytes - address) // dtype.itemsize
    return bytes_at(address, elements * dtype.itemsize, buffer).view(dtype)


def _as_declared_array(name: str, array: np.ndarray, declared: Any) -> np.ndarray:
    dtype = dtype_of(declared.dtype) or array.dtype
    if array.ndim != declared.ndim:
        raise _mismatch(name, f"a {array.ndim}-dimensional array", declared)
    if declared.layout != "A" and not array.flags[declared.layout]:
        raise _mismatch(name, f"an array that is not {declared.layout}-contiguous", declared)
    differs_only_in_sign = {dtype.kind, array.dtype.kind} <= set("iub") and dtype.itemsize == array.itemsize
    if dtype != array.dtype and not differs_only_in_sign:
        raise _mismatch(name, f"an array of {array.dtype}", declared)
    return array.view(dtype)


def _mismatch(name: str, given: str, declared: Any) -> Fault:
    why = "With a single signature, numba does not check. A card takes the bits as the signature says."
    return Fault(Finding("error", f"`{name}` is {given}, but the signature says {declared}", why))

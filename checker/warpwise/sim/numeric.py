"""Numba's rules for numbers: which types there are, and which overload a call picks."""

import functools
from typing import Any

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding

BOOL = np.dtype(np.bool_)
I8, I16, I32, I64 = SIGNED = tuple(map(np.dtype, ("i1", "i2", "i4", "i8")))
U8, U16, U32, U64 = UNSIGNED = tuple(map(np.dtype, ("u1", "u2", "u4", "u8")))
F16, F32, F64 = FLOATS = tuple(map(np.dtype, ("f2", "f4", "f8")))
C64, C128 = COMPLEXES = tuple(map(np.dtype, ("c8", "c16")))
INTEGERS = SIGNED + UNSIGNED
NUMBERS = (BOOL, *INTEGERS, *FLOATS, *COMPLEXES)  # those that NumPy has too

# The small floats come from ml_dtypes, which is slow to import. So they are known by their names.
BF16 = "bfloat16"
E4M3, E5M2, E8M0 = FP8 = "float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu"

_NUMPY_CLASSES = frozenset(np.sctypeDict.values())  # the others, such as `np.floating`, are abstract
_NUMBA_CLASSES = ("Integer", "Float", "Complex", "Boolean", "NPDatetime", "NPTimedelta")

Signature = tuple[np.dtype, ...]  # the types of the arguments, then the type of the result

EXACT, PROMOTE, SAFE, UNSAFE, IMPOSSIBLE = range(5)


@functools.cache
def small_float(name: str) -> np.dtype:
    try:
        import ml_dtypes
    except ImportError:  # It has no build for a browser.
        why = "It needs the package ml_dtypes, which is not installed here. It may well run on a card."
        raise Fault(Finding("unsupported", f"the simulator cannot compute in {name} here", why)) from None
    return np.dtype(getattr(ml_dtypes, name))


def is_bfloat16(dtype: np.dtype) -> bool:
    return dtype.type.__name__ == BF16


def is_fp8(dtype: np.dtype) -> bool:
    return dtype.type.__name__ in FP8


def is_float(dtype: np.dtype) -> bool:
    """Most small floats have the `kind` of raw bytes, "V"."""
    return dtype.kind == "f" or is_bfloat16(dtype) or is_fp8(dtype)


def is_real(dtype: np.dtype) -> bool:
    return dtype.kind in "biu" or is_float(dtype)


def is_time(dtype: np.dtype) -> bool:
    """Whether it is a datetime64 or a timedelta64, of any unit."""
    return dtype.kind in "mM"


def is_scalar(dtype: np.dtype) -> bool:
    """Whether a register can hold it."""
    return dtype in NUMBERS or is_bfloat16(dtype) or is_fp8(dtype) or is_time(dtype)


def named_by(thing: Any) -> np.dtype | None:
    """The scalar type that `numba.float32` or `np.float32` stands for."""
    if isinstance(thing, type) and thing.__module__ == "ml_dtypes" and thing.__name__ == BF16:
        return small_float(BF16)
    if isinstance(thing, type) and thing in _NUMPY_CLASSES:
        return next((dtype for dtype in NUMBERS if dtype == thing), None)
    if not type(thing).__module__.startswith("numba."):
        return None
    if type(thing).__name__ == "Bfloat16":
        return small_float(BF16)
    if type(thing).__name__ in _NUMBA_CLASSES:
        return np.dtype(thing.name.removesuffix("[]"))  # which is a time with no unit
    return None


def conversion(source: np.dtype, target: np.dtype) -> int:
    """How numba rates converting `source` to `target`."""
    if source == target:
        return EXACT
    if source not in NUMBERS or target not in NUMBERS:
        return _rare_conversion(source, target)
    wider = target.itemsize > source.itemsize
    if source.kind == target.kind:
        return PROMOTE if wider else UNSAFE
    if source.kind == "c":
        return IMPOSSIBLE
    if target.kind == "c":
        return max(conversion(source, part_type(target)), SAFE)
    if source == BOOL or (source.kind == "u" and target.kind == "i" and wider):
        return SAFE
    if source.kind in "iu" and target.kind == "f":
        # An unsigned integer gets there by way of the next wider signed one.
        needed = source.itemsize * (2 if source.kind == "i" else 4)
        return SAFE if target == F64 or target.itemsize >= needed else UNSAFE
    return UNSAFE


def _rare_conversion(source: np.dtype, target: np.dtype) -> int:
    """A time or an fp8 is converted only on request. bfloat16 lacks a few conversions altogether."""
    if is_bfloat16(source) and target in (F32, F64):
        return SAFE
    if is_bfloat16(source) and target in INTEGERS:
        return UNSAFE
    if is_bfloat16(target) and source in INTEGERS + FLOATS and source.itemsize > 1:
        return UNSAFE
    return IMPOSSIBLE


def can_cast(source: np.dtype, target: np.dtype) -> bool:
    """Whether a kernel can ask for the conversion, as in `float32(x)`."""
    if is_time(source):
        return target in (source, I64, U64)
    if is_fp8(source):
        return target.kind != "c" and not is_time(target)
    if target == BOOL or (source == BOOL and is_bfloat16(target)):
        return True
    return conversion(source, target) != IMPOSSIBLE


def part_type(dtype: np.dtype) -> np.dtype:
    """The type of `.real`."""
    return dtype.type(0).real.dtype


@functools.cache
def resolve(signatures: tuple[Signature, ...], arguments: Signature, unsafe: bool = True) -> Signature | None:
    """Overload resolution: the first with the fewest unsafe conversions, then safe ones, then promotions."""
    worst_allowed = UNSAFE if unsafe else SAFE
    ratings = {}
    for signature in signatures:
        *parameters, _ = signature
        if len(parameters) == len(arguments):
            steps = list(map(conversion, arguments, parameters))
            if all(step <= worst_allowed for step in steps):
                ratings[signature] = steps.count(UNSAFE), steps.count(SAFE), steps.count(PROMOTE)
    return min(ratings, key=ratings.__getitem__, default=None)


def alike(dtypes: tuple[np.dtype, ...], arity: int, result: np.dtype | None = None) -> tuple[Signature, ...]:
    """A signature for each type, all of whose arguments have that type."""
    return tuple((*[dtype] * arity, dtype if result is None else result) for dtype in dtypes)


def can_unify(*dtypes: np.dtype) -> bool:
    """A small float or a time has no type in common with any other."""
    return len(set(dtypes)) == 1 or all(dtype in NUMBERS for dtype in dtypes)


def unify(*dtypes: np.dtype) -> np.dtype:
    """The type of a variable that holds each of these on some path. If there is none, it is the last."""
    if not can_unify(*dtypes):
        return dtypes[-1]
    return functools.reduce(np.promote_types, sorted(dtypes, key=lambda dtype: dtype.itemsize))

"""What an expression means once its type is known.

A `Scalar` is a recipe for a NumPy vector with an entry for each running thread (or for one NumPy
number, when all threads agree). Arrays and tuples are trees of scalars. All else is `Static`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np

from warpwise.sim import casting
from warpwise.sim.allocation import Allocation
from warpwise.sim.numeric import BOOL, I64, is_time

Vector = Any  # a NumPy array with an entry for each running thread, or a NumPy number that all of them share


class Fixed(IntEnum):
    """How much numba's compiler knows of a value. The simulator often knows more, and must not use it."""

    NO = 0
    LITERAL = 1  # good as the size of a shared array
    FROZEN = 2  # also removes the untaken side of a branch before types are inferred


@dataclass(eq=False, slots=True)
class Scalar:
    """A number. It is never changed once made. A frozen dataclass would be several times slower to make."""

    dtype: np.dtype
    evaluate: Callable[[Mapping[str, Vector]], Vector]
    reads: frozenset[str] = frozenset()  # the registers that `evaluate` looks at
    known: Any = None  # its value, if that is the same for all threads throughout this launch
    fixed: Fixed = Fixed.NO
    register: str | None = None  # if it is just the content of a register, that register
    foldable: bool = False  # it comes from constants, not the launch, so the compiler can work it out too
    optional: bool = False  # it is None on some path, and there holds poison whose origin says so
    made_by: Callable[..., Any] | None = None  # the function that gave it, for the analysis of signs
    made_from: tuple[Scalar, ...] = ()  # that function's operands
    library: str = ""  # if a function such as `math.exp` gave it, that name
    enum: type | None = None  # if it is a member of an enum, that enum


@dataclass(frozen=True, eq=False)
class Array:
    """A typed, strided view of bytes."""

    dtype: np.dtype
    origins: frozenset[Allocation]  # all that it may view; `which` is the number of the one that it does
    which: Scalar
    offset: Scalar
    shape: tuple[Scalar, ...]
    strides: tuple[Scalar, ...]
    reinterpreted: bool = False  # its elements may straddle the allocation's, so alignment is checked
    layout: str = "A"  # as numba's type has it: "C" or "F" if it is sure to be contiguous in that order


@dataclass(frozen=True, eq=False)
class Group:
    """A tuple, or something made of parts as a tuple is: a range, a slice, a vector, a bound method."""

    items: tuple[Value, ...]
    kind: str = "tuple"
    fields: tuple[str, ...] = ()
    form: Any = None  # for a layout, a tensor or the like: all of it that is fixed at compile time


@dataclass(frozen=True, eq=False)
class Static:
    """A Python object that is the same for every thread: None, a string, a dtype, a device function."""

    value: Any


@dataclass(frozen=True)
class Name:
    """Something in a library, by its usual spelling: `cuda.shared.array`, `math.exp`, `range`."""

    path: str


Value = Scalar | Array | Group | Static | Name
NONE = Static(None)
TENSOR_MAP = "tensor map"  # the kind of a group that holds the array behind a `TensorMap`


def is_none(value: Value) -> bool:
    return isinstance(value, Static) and value.value is None


def constant(value: Any, dtype: np.dtype = I64, fixed: Fixed = Fixed.NO, foldable: bool = False) -> Scalar:
    number = np.array(value, dtype)[()] if is_time(dtype) else dtype.type(value)  # a time's type has no unit
    foldable = foldable or fixed != Fixed.NO
    return Scalar(dtype, lambda registers: number, known=number, fixed=fixed, foldable=foldable)


def register(name: str, dtype: np.dtype, optional: bool = False, enum: type | None = None) -> Scalar:
    read = operator.itemgetter(name)
    return Scalar(dtype, read, frozenset([name]), register=name, optional=optional, enum=enum)


def apply(function: Callable[..., Vector], dtype: np.dtype, *operands: Scalar) -> Scalar:
    """`function` of the operands, which must give values of type `dtype`."""
    known = [operand.known for operand in operands if operand.known is not None]
    if len(known) == len(operands):  # constant folding
        result = constant(function(*known), dtype, foldable=all(operand.foldable for operand in operands))
    else:
        reads = frozenset().union(*[operand.reads for operand in operands])
        # One and two operands are by far the most usual, and are quicker without a list.
        match [operand.evaluate for operand in operands]:
            case [only]:
                result = Scalar(dtype, lambda registers: function(only(registers)), reads)
            case [left, right]:
                result = Scalar(dtype, lambda registers: function(left(registers), right(registers)), reads)
            case many:
                result = Scalar(dtype, lambda registers: function(*[each(registers) for each in many]), reads)
    result.made_by, result.made_from = function, operands
    return result


def cast(value: Scalar, dtype: np.dtype) -> Scalar:
    if value.dtype == dtype:
        return value
    result = apply(casting.converter(value.dtype, dtype), dtype, value)
    if dtype != BOOL:  # which keeps no sign
        result.made_by = cast
    return result


def choose(condition: Vector, yes: Vector, no: Vector) -> Vector:
    """`np.where` that leaves a shared number a number."""
    return np.asarray(np.where(condition, yes, no))[()]


def from_start(index: Vector, extent: Vector) -> Vector:
    """The same index counted from the start, if it is negative and so counts from the end."""
    lowest = index.min() if index.ndim else index
    return index if lowest >= 0 else choose(index < 0, index + extent, index)


def parts(value: Array | Group) -> tuple[Any, ...]:
    if isinstance(value, Group):
        return value.items
    return value.which, value.offset, *value.shape, *value.strides


def with_parts(value: Array | Group, new: list[Any]) -> Value:
    if isinstance(value, Group):
        return replace(value, items=tuple(new))
    which, offset, *rest = new
    rank = len(value.shape)
    return replace(value, which=which, offset=offset, shape=tuple(rest[:rank]), strides=tuple(rest[rank:]))


def scalars(value: Value) -> Iterator[Scalar]:
    """The leaves of the tree."""
    if isinstance(value, Scalar):
        yield value
    elif isinstance(value, Array | Group):
        for part in parts(value):
            yield from scalars(part)


def steps_of(numbers: Iterable[Scalar]) -> list[Scalar]:
    """Every calculation that threads have to make for these numbers, once each."""
    found: dict[Scalar, None] = {}
    waiting = list(numbers)
    while waiting:
        number = waiting.pop()
        if number.made_by and number.known is None and number not in found:
            found[number] = None
            waiting += number.made_from
    return list(found)


def map_scalars(value: Value, path: str, change: Callable[[str, Scalar], Scalar]) -> Value:
    """The same tree with other leaves. `change` is given each leaf and a name for its place."""
    if isinstance(value, Scalar):
        return change(path, value)
    if isinstance(value, Array | Group):
        return with_parts(value, [map_scalars(p, f"{path}.{k}", change) for k, p in enumerate(parts(value))])
    return value


def describe(value: Value) -> str:
    """The type in words, for a message."""
    match value:
        case Scalar(enum=type() as enum):
            return f"a member of `{enum.__name__}`"
        case Scalar(dtype=dtype):
            return f"{'an' if dtype.kind == 'i' else 'a'} {dtype}"
        case Array(shape=shape, dtype=dtype):
            return f"a {len(shape)}D array of {dtype}"
        case Group(kind="tuple", items=items):
            return f"a tuple of {len(items)}"
        case Group(kind=kind):
            return f"a {kind}"
        case Name(path=path):
            return f"`{path}` itself"
    return "None" if value.value is None else f"a {type(value.value).__name__}"

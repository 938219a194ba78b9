"""Strings, as far as numba-cuda has them without a heap: constants, and the elements of string arrays.

An element is a group of its characters' codes, with zeros after its end.
"""

import ast
import functools
from dataclasses import replace
from typing import Any

import numpy as np

from warpwise.sim.frontend import indexing
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.kinds import is_group
from warpwise.sim.frontend.operators import compare as compare_values
from warpwise.sim.numeric import BOOL, I64, U8, U32
from warpwise.sim.values import Array, Group, Scalar, Static, Value, apply, choose, constant, describe

TEXT, BYTES = "string", "byte string"  # the kinds of group
_KIND_OF_DTYPE = {"U": TEXT, "S": BYTES}
_CODE_TYPES = {TEXT: U32, BYTES: U8}


def holds_strings(array: Array) -> bool:
    return array.dtype.kind in _KIND_OF_DTYPE


def is_string(value: Value) -> bool:
    return is_group(value, TEXT, BYTES) or (
        isinstance(value, Static) and isinstance(value.value, str | bytes)
    )


def codes_of(string: Value) -> Group:
    if isinstance(string, Group):
        return string
    assert isinstance(string, Static)
    if isinstance(string.value, str):
        return Group(tuple(constant(ord(each), U32) for each in string.value), TEXT)
    return Group(tuple(constant(each, U8) for each in string.value), BYTES)


def load(builder: Builder, element: Array, label: str) -> Group:
    row, positions = _row_of_codes(element)
    codes = (indexing.access(builder, "load", row, position, label)[0] for position in positions)
    return Group(tuple(codes), _KIND_OF_DTYPE[element.dtype.kind])


def store(builder: Builder, element: Array, label: str, value: Value) -> None:
    """What does not fit is cut off."""
    kind = _KIND_OF_DTYPE[element.dtype.kind]
    if not is_string(value) or codes_of(value).kind != kind:
        builder.refuse(f"an element of `{label}` must be a {kind}, but it is {describe(value)}")
    row, positions = _row_of_codes(element)
    for position, code in zip(positions, _padded(codes_of(value), len(positions)), strict=False):
        indexing.access(builder, "store", row, position, label, code)


def _row_of_codes(element: Array) -> tuple[Array, list[Scalar]]:
    dtype = _CODE_TYPES[_KIND_OF_DTYPE[element.dtype.kind]]
    count = element.dtype.itemsize // dtype.itemsize
    row = replace(element, dtype=dtype, shape=(constant(count),), strides=(constant(dtype.itemsize),))
    return row, list(map(constant, range(count)))


def _padded(codes: Group, count: int) -> tuple[Value, ...]:
    return codes.items + (constant(0, _CODE_TYPES[codes.kind]),) * (count - len(codes.items))


def length(string: Value) -> Scalar:
    if isinstance(string, Static):
        return constant(len(string.value))

    def up_to_last_code(*codes: Any) -> Any:
        ends = (choose(code != 0, position + 1, 0) for position, code in enumerate(codes))
        return functools.reduce(np.maximum, ends, I64.type(0))

    return apply(up_to_last_code, I64, *(code for code in codes_of(string).items if isinstance(code, Scalar)))


def compare(builder: Builder, kind: type[ast.cmpop], left: Value, right: Value) -> Scalar:
    first, second = codes_of(left), codes_of(right)
    if first.kind != second.kind:
        builder.refuse(f"a {first.kind} cannot be compared with a {second.kind}")
    are_constants = isinstance(left, Static) and isinstance(right, Static)
    if kind in (ast.In, ast.NotIn):
        if not (isinstance(left, Static) and isinstance(right, Static)):
            builder.unsupported("`in` with a string from an array")
        return constant((left.value in right.value) == (kind is ast.In), BOOL)
    if are_constants and kind in (ast.Eq, ast.NotEq):
        return compare_values(builder, kind, left, right)
    count = max(len(first.items), len(second.items))
    return compare_values(builder, kind, Group(_padded(first, count)), Group(_padded(second, count)))

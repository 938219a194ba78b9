"""The built-in functions that ask what a value is."""

from dataclasses import replace

import numpy as np

from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.kinds import is_group, is_staged, is_text, items_of
from warpwise.sim.frontend.library import attributes, staged
from warpwise.sim.frontend.library.registry import first_label, function
from warpwise.sim.frontend.sequences import length
from warpwise.sim.numeric import BOOL, C128, F64, I64
from warpwise.sim.values import (
    Array,
    Fixed,
    Name,
    Scalar,
    Static,
    Value,
    constant,
    describe,
)

_PYTHON_TYPES = {"bool": BOOL, "int": I64, "float": F64, "complex": C128}


@function("len")
def _len(builder: Builder, sequence: Value) -> Value:
    if is_staged(sequence):
        return staged.special_method(builder, sequence, "__len__", "len")
    count = length(builder, sequence)
    frame, key = builder.frame, builder.frame.scope.key(first_label(builder))
    if is_group(sequence, "tuple") and key in frame.parameters:  # numba prunes branches by this one
        return replace(count, fixed=Fixed.FROZEN)
    return count


@function("type")
def _type(builder: Builder, value: Value) -> Value:
    if not isinstance(value, Scalar):
        builder.unsupported(f"`type` of {describe(value)}")
    return Static(value.dtype)


@function("hasattr")
def _hasattr(builder: Builder, value: Value, name: Value) -> Value:
    if not is_text(name):
        builder.refuse("`hasattr` needs a constant string for the name")
    is_field = isinstance(value, Array) and name.value in (value.dtype.names or ())
    return constant(is_field or attributes.has(value, name.value), BOOL)


@function("ord")
def _ord(builder: Builder, character: Value) -> Value:
    if not is_text(character) or len(character.value) != 1:
        builder.refuse("`ord` needs a constant string of one character")
    return constant(ord(character.value))


@function("isinstance")
def _isinstance(builder: Builder, value: Value, classes: Value) -> Value:
    """To numba, `int` is int64 and `float` is float64, and neither covers a narrower type."""

    def matches(wanted: Value) -> bool:
        match wanted:
            case Name(path="tuple" | "range" as kind):
                return is_group(value, kind)
            case Name(path="str"):
                return is_text(value)
            case Name(path=path) if path in _PYTHON_TYPES:
                return isinstance(value, Scalar) and value.dtype == _PYTHON_TYPES[path]
            case Static(value=np.dtype() as dtype):
                return isinstance(value, Scalar) and value.dtype == dtype
        builder.unsupported(f"`isinstance` with {describe(wanted)}")

    return constant(any(map(matches, items_of(classes))), BOOL)

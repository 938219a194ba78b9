"""The attributes and methods of arrays, numbers and tuples."""

import operator
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from warpwise.sim import numeric, values
from warpwise.sim.frontend import array_loops, elements, sequences, strings
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.indexing import product, times
from warpwise.sim.frontend.kinds import is_group, is_staged
from warpwise.sim.frontend.library import registry, staged, views
from warpwise.sim.frontend.library.registry import FUNCTIONS, function, inline
from warpwise.sim.numeric import I64
from warpwise.sim.values import (
    Array,
    Group,
    Name,
    Scalar,
    Static,
    Value,
    apply,
    cast,
    constant,
    describe,
)

_ARRAY_ATTRIBUTES: dict[str, Callable[[Array], Value]] = {
    "shape": lambda array: Group(array.shape),
    "strides": lambda array: Group(array.strides),
    "size": lambda array: product(array.shape),
    "ndim": lambda array: constant(len(array.shape), fixed=values.Fixed.FROZEN),
    "dtype": lambda array: Static(array.dtype),
    "itemsize": lambda array: constant(array.dtype.itemsize),
    "nbytes": lambda array: times(product(array.shape), constant(array.dtype.itemsize)),
    "flat": sequences.flat,
    "T": views.transposed,
}
_SLICE_PARTS = ("start", "stop", "step")
_KINDS = {Array: "array", Scalar: "number"}
_NUMPY_TYPES = {Array: np.ndarray, Scalar: np.float64}
_NEED_A_HEAP = (
    "max",
    "min",
    "copy",
    "cumsum",
    "cumprod",
    "astype",
    "ravel",
    "flatten",
    "dot",
    "sort",
    "take",
    "flags",
    "imag",
)


def has(owner: Value, name: str) -> bool:
    """Whether `owner.name` is built in."""
    if isinstance(owner, Group) and name in owner.fields:
        return True
    is_attribute = isinstance(owner, Array) and name in (*_ARRAY_ATTRIBUTES, "ctypes")
    is_part = isinstance(owner, Array | Scalar) and name in ("real", "imag") and not owner.dtype.names
    return is_attribute or is_part or f"{_kind_of(owner)}.{name}" in FUNCTIONS


def _kind_of(owner: Value) -> str | None:
    return owner.kind if isinstance(owner, Group) else _KINDS.get(type(owner))


def attribute(builder: Builder, owner: Value, name: str) -> Value:
    """`owner.name`. A method is entered in `FUNCTIONS` as `array.sum` or `number.view`."""
    if is_staged(owner):
        return staged.attribute(builder, owner, name)
    if is_group(owner, values.TENSOR_MAP):
        why = "There it is just 128 bytes for TMA to read. Use a constant, or pass the number as an argument."
        builder.fail(f"a tensor map has no `.{name}` inside a kernel", why)
    if isinstance(owner, Array) and name in _ARRAY_ATTRIBUTES:
        return _ARRAY_ATTRIBUTES[name](owner)
    if isinstance(owner, Array) and name in ("real", "imag") and owner.dtype.kind == "c":
        return views.part(owner, name)
    if isinstance(owner, Array) and name == "real":
        return owner
    if isinstance(owner, Array) and name == "ctypes":
        return Group((views.address_of(builder, owner),), "`ctypes`", ("data",))
    if is_group(owner, "slice") and name in _SLICE_PARTS:
        bound = owner.items[_SLICE_PARTS.index(name)]
        if isinstance(bound, Scalar):
            return cast(bound, I64)
    if isinstance(owner, Scalar) and name in ("real", "imag"):
        return apply(operator.attrgetter(name), numeric.part_type(owner.dtype), owner)
    if isinstance(owner, Scalar) and name == "value":  # of an enum
        return replace(owner, enum=None, fixed=values.Fixed.NO)
    if isinstance(owner, Static) and name == "type":  # a.dtype.type(0)
        return owner
    if isinstance(owner, Static) and isinstance(owner.value, np.dtype) and name == "kind":
        return Static(owner.value.kind)
    path = f"{_kind_of(owner)}.{name}"
    is_available = name not in _NEED_A_HEAP or (builder.has_heap and isinstance(owner, Array))
    if is_available and path in FUNCTIONS:
        return Group((Name(path), owner), "method")
    if is_available and hasattr(_python_type(owner), name):
        builder.unsupported(f"`.{name}` of {describe(owner)}")
    builder.refuse(f"{describe(owner)} has no `.{name}` inside a kernel")


def _python_type(value: Value) -> type | None:
    if strings.is_string(value):
        return str
    return slice if is_group(value, "slice") else _NUMPY_TYPES.get(type(value))


@function("number.view")
def _view_number(builder: Builder, number: Scalar, dtype: Value) -> Value:
    wanted = registry.dtype_argument(builder, dtype)
    if wanted.itemsize != number.dtype.itemsize:
        builder.refuse(f"{describe(number)} cannot be viewed as {wanted}, which has another size")
    return apply(lambda x: x.view(wanted), wanted, number)


FUNCTIONS["array.fill"] = lambda builder, array, value: elements.fill(builder, array, value)
FUNCTIONS["tuple.index"] = lambda builder, items, item: inline(builder, array_loops.position_in, items, item)
FUNCTIONS["number.bit_count"] = lambda builder, number: FUNCTIONS["cuda.popc"](builder, number)
FUNCTIONS["number.item"] = lambda builder, number: number
FUNCTIONS["number.conjugate"] = lambda builder, number: apply(np.conjugate, number.dtype, number)

"""The attributes and methods of arrays, numbers and tuples."""

import operator
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from warpwise.sim import numeric, values
from warpwise.sim.frontend import array_loops, sequences
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.indexing import product, row_major_strides, times
from warpwise.sim.frontend.kinds import is_group, is_staged, items_of
from warpwise.sim.frontend.library import registry, staged
from warpwise.sim.frontend.library.registry import FUNCTIONS, function, inline
from warpwise.sim.numeric import BOOL, I64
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
    "T": lambda array: replace(array, shape=array.shape[::-1], strides=array.strides[::-1]),
}
_KINDS = {Array: "array", Scalar: "number"}
_NUMPY_TYPES = {Array: np.ndarray, Scalar: np.float64}
_REFUSED_METHODS = (
    "max",
    "min",
    "copy",
    "cumsum",
    "astype",
    "ravel",
    "flatten",
    "dot",
    "sort",
)  # by numba-cuda


def attribute(builder: Builder, owner: Value, name: str) -> Value:
    """`owner.name`. A method is entered in `FUNCTIONS` as `array.sum` or `number.view`."""
    if is_staged(owner):
        return staged.attribute(builder, owner, name)
    if is_group(owner, values.TENSOR_MAP):
        why = "There it is just 128 bytes for TMA to read. Use a constant, or pass the number as an argument."
        builder.fail(f"a tensor map has no `.{name}` inside a kernel", why)
    if isinstance(owner, Array) and name in _ARRAY_ATTRIBUTES:
        return _ARRAY_ATTRIBUTES[name](owner)
    if isinstance(owner, Array) and name == "real" and owner.dtype.kind != "c":
        return owner
    if isinstance(owner, Scalar) and name in ("real", "imag"):
        return apply(operator.attrgetter(name), numeric.part_type(owner.dtype), owner)
    if isinstance(owner, Scalar) and name == "value":  # of an enum
        return replace(owner, enum=None)
    if isinstance(owner, Static) and name == "type":  # a.dtype.type(0)
        return owner
    if isinstance(owner, Static) and isinstance(owner.value, np.dtype) and name == "kind":
        return Static(owner.value.kind)
    kind = owner.kind if isinstance(owner, Group) else _KINDS.get(type(owner))
    if f"{kind}.{name}" in FUNCTIONS:
        return Group((Name(f"{kind}.{name}"), owner), "method")
    if hasattr(_NUMPY_TYPES.get(type(owner)), name) and name not in _REFUSED_METHODS:
        builder.unsupported(f"`.{name}` of {describe(owner)}")
    builder.refuse(f"{describe(owner)} has no `.{name}` inside a kernel")


@function("array.fill")
def fill(builder: Builder, array: Array, value: Value) -> None:
    """`array[:] = value`."""
    if isinstance(value, Array):
        advice = "Copy an element at a time."
        builder.refuse("one array cannot be assigned to another inside a kernel", advice)
    inline(builder, array_loops.copy_items if isinstance(value, Group) else array_loops.fill, array, value)


@function("array.view")
def _view(builder: Builder, array: Array, dtype: Value) -> Value:
    """The same bytes as other elements. If those differ in size, so does the length of the last axis."""
    element = registry.dtype_argument(builder, dtype)
    old, new = array.dtype.itemsize, element.itemsize
    if old == new:
        return replace(array, dtype=element)
    *outer, last = array.shape
    fits = apply(lambda n, stride: (stride == old) & (n * old % new == 0), BOOL, last, array.strides[-1])
    why = "Its last axis must be contiguous, and a whole number of them long."
    builder.require(fits, "error", f"this array cannot be viewed as {element}", why)
    shape = (*outer, apply(lambda n: n * old // new, I64, last))
    strides = (*array.strides[:-1], constant(new))
    return replace(array, dtype=element, shape=shape, strides=strides, reinterpreted=True)


@function("number.view")
def _view_number(builder: Builder, number: Scalar, dtype: Value) -> Value:
    wanted = registry.dtype_argument(builder, dtype)
    if wanted.itemsize != number.dtype.itemsize:
        builder.refuse(f"{describe(number)} cannot be viewed as {wanted}, which has another size")
    return apply(lambda x: x.view(wanted), wanted, number)


@function("array.reshape")
def _reshape(builder: Builder, array: Array, first: Value, *rest: Value) -> Value:
    """Row-major, of a contiguous array. An extent of -1 stands for whatever makes the size come out right."""
    extents = [cast(builder.integer(extent, "a size"), I64) for extent in (*items_of(first), *rest)]
    size = product(array.shape)
    stated = product([extent for extent in extents if extent.known != -1])
    shape = tuple(apply(operator.floordiv, I64, size, stated) if e.known == -1 else e for e in extents)
    for extent in shape:
        builder.require(apply(lambda n: n >= 0, BOOL, extent), "error", "`reshape` is given a negative size")
    same_size = apply(operator.eq, BOOL, product(shape), size)
    builder.require(same_size, "error", "`reshape` changes the array's size")
    for axis in zip(array.shape, array.strides, row_major_strides(array.shape, array.dtype), strict=True):
        dense = apply(lambda extent, stride, wanted: (extent <= 1) | (stride == wanted), BOOL, *axis)
        builder.require(dense, "unsupported", "the simulator reshapes only contiguous, row-major arrays")
    return replace(array, shape=shape, strides=row_major_strides(shape, array.dtype))


FUNCTIONS["tuple.index"] = lambda builder, items, item: inline(builder, array_loops.position_in, items, item)
FUNCTIONS["number.bit_count"] = lambda builder, number: FUNCTIONS["cuda.popc"](builder, number)
FUNCTIONS["number.item"] = lambda builder, number: number
FUNCTIONS["number.conjugate"] = lambda builder, number: apply(np.conjugate, number.dtype, number)
FUNCTIONS["array.transpose"] = lambda builder, array: _ARRAY_ATTRIBUTES["T"](array)

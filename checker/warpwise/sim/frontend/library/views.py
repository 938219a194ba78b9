"""Other views of an array's bytes: with another element type, another shape, or its axes reversed."""

import operator
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.indexing import add, product, row_major_strides
from warpwise.sim.frontend.kinds import items_of
from warpwise.sim.frontend.library.registry import dtype_argument, family, function
from warpwise.sim.numeric import BOOL, I64, U64, part_type
from warpwise.sim.values import (
    NONE,
    Array,
    Scalar,
    Value,
    Vector,
    apply,
    cast,
    choose,
    constant,
    describe,
    is_none,
)

_STARTS = {"shared": 1 << 60, "local": 1 << 61}
_REVERSED = {"C": "F", "F": "C", "A": "A"}


def transposed(array: Array) -> Array:
    if len(array.shape) < 2:
        return array
    return replace(
        array, shape=array.shape[::-1], strides=array.strides[::-1], layout=_REVERSED[array.layout]
    )


@function("array.transpose")
def _transpose(builder: Builder, array: Array) -> Value:
    return transposed(array)


def part(array: Array, name: str) -> Array:
    """The "real" or the "imag" half of each complex number."""
    dtype = part_type(array.dtype)
    start = constant(dtype.itemsize if name == "imag" else 0)
    return replace(array, dtype=dtype, offset=add(array.offset, start), layout="A")


@function("array.view")
def _view(builder: Builder, array: Array, dtype: Value) -> Value:
    """The same bytes as other elements. If those differ in size, so does the length of the last axis."""
    element = dtype_argument(builder, dtype)
    old, new = array.dtype.itemsize, element.itemsize
    if old == new:
        return replace(array, dtype=element)
    summary = f"this array cannot be viewed as {element}"
    if not array.shape:
        builder.fail(summary, "It has no axis whose length could change.")
    *outer, last = array.shape
    fits = apply(lambda n, stride: (stride == old) & (n * old % new == 0), BOOL, last, array.strides[-1])
    builder.require(
        fits, "error", summary, "Its last axis must be contiguous, and a whole number of them long."
    )
    shape = (*outer, apply(lambda n: n * old // new, I64, last))
    strides = (*array.strides[:-1], constant(new))
    return replace(array, dtype=element, shape=shape, strides=strides, reinterpreted=True)


@function("array.reshape")
def reshape(builder: Builder, array: Array, first: Value, *rest: Value) -> Value:
    """Of a row-major array. numba cannot copy, so with a column-major one most shapes end the thread."""
    if array.layout == "A":
        why = "numba has to see that from how it is made: with at most one slice, which has no step."
        builder.refuse("`reshape` needs a contiguous array", why)
    extents = [cast(builder.integer(extent, "a size"), I64) for extent in (*items_of(first), *rest)]
    shape = _with_size(builder, extents, product(array.shape))
    if array.layout == "F":
        for axis in zip(array.shape, array.strides, row_major_strides(array.shape, array.dtype), strict=True):
            dense = apply(lambda extent, stride, wanted: (extent <= 1) | (stride == wanted), BOOL, *axis)
            builder.require(dense, "unsupported", "the simulator reshapes only contiguous, row-major arrays")
    return replace(array, shape=shape, strides=row_major_strides(shape, array.dtype))


@family("{}array", "cf")
def _from_pointer(order: str, builder: Builder, ptr: Value, shape: Value, dtype: Value = NONE) -> Value:
    """`carray` and `farray`. A pointer is a 1D array of all that lies from it to the end of its memory."""
    if not isinstance(ptr, Array) or len(ptr.shape) != 1:
        builder.unsupported(f"`{order}array` of {describe(ptr)}")
    if not is_none(dtype) and dtype_argument(builder, dtype) != ptr.dtype:
        builder.refuse(f"the element type must be the pointer's own, {ptr.dtype}")
    extents = tuple(cast(builder.integer(extent, "a size"), I64) for extent in items_of(shape))
    size = product(extents)
    summary = "this array has {} elements, but the pointer's memory has only {}"
    builder.require(
        apply(operator.le, BOOL, size, ptr.shape[0]), "out-of-bounds", summary, "", size, ptr.shape[0]
    )
    outer_first = extents if order == "c" else extents[::-1]
    array = replace(ptr, shape=outer_first, strides=row_major_strides(outer_first, ptr.dtype), layout="C")
    return array if order == "c" else transposed(array)


def _with_size(builder: Builder, extents: list[Scalar], size: Scalar) -> tuple[Scalar, ...]:
    """One extent may be negative. It stands for whatever makes the size come out right."""
    open_extents = apply(lambda *each: sum((n < 0 for n in each), I64.type(0)), I64, *extents)
    at_most_one = apply(operator.le, BOOL, open_extents, constant(1))
    builder.require(at_most_one, "error", "`reshape` is given more than one negative size")
    stated = product(apply(lambda n: choose(n < 0, 1, n), I64, extent) for extent in extents)
    rest = apply(operator.floordiv, I64, size, stated)
    shape = tuple(
        extent if extent.known is not None and extent.known >= 0 else apply(_or_else, I64, extent, rest)
        for extent in extents
    )
    builder.require(
        apply(operator.eq, BOOL, product(shape), size),
        "error",
        "`reshape` changes the array's size",
        raises=NotImplementedError("incompatible shape for array"),
    )
    return shape


def _or_else(extent: Vector, rest: Vector) -> Vector:
    return choose(extent < 0, rest, extent)


def address_of(builder: Builder, array: Array) -> Scalar:
    """Where its first element is. An argument is where its NumPy array is."""
    numbered = {k: each for k, each in enumerate(builder.allocations.values()) if each in array.origins}

    def address(registers: Mapping[str, Vector]) -> Vector:
        """Not folded, since arrays get their places only after translation."""
        starts = np.zeros(max(numbered) + 1, I64)
        for number, allocation in numbered.items():
            host = allocation.host
            starts[number] = _STARTS[allocation.space] + allocation.base if host is None else host.ctypes.data
        return (starts[array.which.evaluate(registers)] + array.offset.evaluate(registers)).astype(U64)

    return Scalar(U64, address, array.which.reads | array.offset.reads)

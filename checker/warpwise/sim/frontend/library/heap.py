"""What numba-cuda has only with its runtime, NRT, which gives kernels a heap: new arrays, `min` and `max`.

Here a new array is a local array of the line that makes it, so its size has to be known before the launch.
"""

import ast
from collections.abc import Sequence

import numpy as np

from warpwise.sim.allocation import Allocation, row_major_strides
from warpwise.sim.frontend import array_loops, elements
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.context import Frame
from warpwise.sim.frontend.indexing import product
from warpwise.sim.frontend.kinds import items_of
from warpwise.sim.frontend.library.arrays import require_elements
from warpwise.sim.frontend.library.registry import (
    FUNCTIONS,
    array_argument,
    dtype_argument,
    family,
    function,
    inline,
)
from warpwise.sim.frontend.library.views import reshape, transposed
from warpwise.sim.frontend.operators import operate
from warpwise.sim.numeric import F64, I64, unify
from warpwise.sim.values import NONE, Array, Group, Name, Scalar, Value, constant, is_none

_ALLOCATES = "A kernel cannot allocate memory. Use `cuda.local.array` or `cuda.shared.array`."
_ALIGNMENT = 32  # that of the runtime's allocations
_FILLINGS = {"empty": None, "zeros": constant(0), "ones": constant(1)}
_EXTREMES = {"min": "lt", "amin": "lt", "max": "gt", "amax": "gt", "nanmin": "lt", "nanmax": "gt"}


def _require_heap(builder: Builder, name: str, advice: str = _ALLOCATES) -> None:
    if not builder.has_heap:
        builder.refuse(f"`np.{name}` does not work inside a kernel", advice)


def _new(builder: Builder, shape: Sequence[Value], dtype: np.dtype, layout: str = "C") -> Array:
    sizes = [builder.integer(extent, "a size").known for extent in shape]
    if any(size is None for size in sizes):
        builder.unsupported("a new array whose size is known only when the kernel runs")
    if min(sizes, default=0) < 0:
        builder.fail("a new array is given a negative size")
    extents = tuple(map(int, sizes[::-1] if layout == "F" else sizes))
    name = builder.target if builder.target.isidentifier() else "array"
    strides = row_major_strides(extents, dtype.itemsize)
    allocation = Allocation(name, "local", dtype, extents, strides, _ALIGNMENT, on_heap=True)
    array = builder.allocate((builder.node, extents, dtype, builder.frame.path), allocation)
    if builder.frame.typing.recursion or _is_held(builder.frame, array, builder.target):
        builder.unsupported("a new array from a line whose last one is still in use")
    return transposed(array) if layout == "F" else array


def _is_held(frame: Frame | None, array: Array, but_by: str = "") -> bool:
    def holds(value: Value) -> bool:
        if isinstance(value, Group):
            return any(map(holds, value.items))
        return isinstance(value, Array) and not value.origins.isdisjoint(array.origins)

    if frame is None:
        return False
    others = (value for name, value in frame.variables.items() if name != but_by)
    return any(map(holds, others)) or _is_held(frame.caller, array)


def _element_type(builder: Builder, dtype: Value, default: np.dtype) -> np.dtype:
    return default if is_none(dtype) else dtype_argument(builder, dtype)


def _filled(builder: Builder, array: Array, value: Value | None) -> Array:
    if value is not None:
        elements.fill(builder, array, value)
    return array


@family("np.{}", _FILLINGS)
def _of_shape(name: str, builder: Builder, shape: Value, dtype: Value = NONE) -> Value:
    _require_heap(builder, name)
    return _filled(
        builder, _new(builder, items_of(shape), _element_type(builder, dtype, F64)), _FILLINGS[name]
    )


@family("np.{}_like", _FILLINGS)
def _like(name: str, builder: Builder, prototype: Value, dtype: Value = NONE) -> Value:
    _require_heap(builder, f"{name}_like")
    model, _ = array_argument(builder, prototype)
    array = _new(builder, model.shape, _element_type(builder, dtype, model.dtype), model.layout)
    return _filled(builder, array, _FILLINGS[name])


@function("np.full")
def _full(builder: Builder, shape: Value, fill_value: Value, dtype: Value = NONE) -> Value:
    _require_heap(builder, "full")
    element = _element_type(builder, dtype, builder.number(fill_value, "the value").dtype)
    return _filled(builder, _new(builder, items_of(shape), element), fill_value)


@function("np.arange")
def _arange(builder: Builder, start: Value, stop: Value | None = None, step: Value | None = None) -> Value:
    _require_heap(builder, "arange")
    given = (start, stop) if stop else (constant(0), start)
    bounds = [builder.number(each, "a bound") for each in (*given, step or constant(1))]
    if any(bound.known is None for bound in bounds):
        builder.unsupported("a new array whose size is known only when the kernel runs")
    first, last, stride = (bound.known for bound in bounds)
    if stride == 0:
        builder.fail("the step of this `np.arange` is zero")
    count = max(int(np.ceil((last - first) / stride)), 0)
    array = _new(builder, [constant(count)], unify(I64, *(bound.dtype for bound in bounds)))
    inline(builder, array_loops.count_into, array, bounds[0], bounds[2])
    return array


def _copy_of(builder: Builder, source: Array, dtype: np.dtype, layout: str) -> Array:
    array = _new(builder, source.shape, dtype, layout)
    if not array.origins.isdisjoint(source.origins):
        builder.unsupported("a new array from a line whose last one is still in use")
    elements.copy(builder, array, source)
    return array


FUNCTIONS["array.copy"] = lambda builder, array: _copy_of(builder, array, array.dtype, "C")


@function("array.astype")
def _astype(builder: Builder, array: Array, dtype: Value) -> Value:
    return _copy_of(builder, array, dtype_argument(builder, dtype), array.layout)


@function("array.flatten")
def _flatten(builder: Builder, array: Array) -> Value:
    return reshape(builder, _copy_of(builder, array, array.dtype, "C"), product(array.shape))


@function("array.ravel")
def _ravel(builder: Builder, array: Array) -> Value:
    return reshape(builder, array, product(array.shape)) if array.layout == "C" else _flatten(builder, array)


@family("np.{}", _EXTREMES)
@family("array.{}", ("min", "max"))
def _extreme(name: str, builder: Builder, value: Value) -> Value:
    if isinstance(value, Scalar) and not name.startswith("nan"):
        return value
    _require_heap(builder, name, "Write a `for` loop.")
    array, _ = array_argument(builder, value)
    if array.dtype.kind not in "biuf":
        builder.unsupported(f"`{name}` of an array of {array.dtype}")
    require_elements(builder, array, name)
    loop = array_loops.best_number if name.startswith("nan") else array_loops.best
    return inline(builder, loop, array, Name(f"operator.{_EXTREMES[name]}"))


@function("np.ptp")
def _peak_to_peak(builder: Builder, value: Value) -> Value:
    _require_heap(builder, "ptp", "Write a `for` loop.")
    highest = builder.materialise(_extreme("max", builder, value))  # the next call uses the same registers
    return operate(builder, ast.Sub, highest, _extreme("min", builder, value))

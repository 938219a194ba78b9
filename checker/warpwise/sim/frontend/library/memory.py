"""Declaring shared, local and constant arrays; atomics; fences; cache hints; vector types."""

import ast
import math
from collections.abc import Callable

import numpy as np

from warpwise.hardware import DYNAMIC_ALIGNMENT, MAX_STATIC_SHARED
from warpwise.sim import ir
from warpwise.sim.allocation import Allocation, Space, row_major_strides
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.indexing import access
from warpwise.sim.frontend.kinds import items_of
from warpwise.sim.frontend.library.registry import array_argument, dtype_argument, family, function
from warpwise.sim.numeric import C128, F32, F64, I32, I64, INTEGERS, U32, U64, is_bfloat16, is_time
from warpwise.sim.values import (
    NONE,
    Array,
    Group,
    Scalar,
    Static,
    Value,
    Vector,
    cast,
    constant,
    describe,
    map_scalars,
)

_POINTER_BYTES = 8  # numba aligns records to the size of a pointer, and accepts no smaller `alignment`
_VECTORS = {f"{dtype}x{count}": (dtype, count) for dtype in (*INTEGERS, F32, F64) for count in (1, 2, 3, 4)}
_UNSIGNED = (U32, U64)
_INTEGERS = (I32, I64, *_UNSIGNED)
_ALL = (F32, F64, *_INTEGERS)
_UPDATES: dict[str, tuple[Callable[..., Vector], tuple[np.dtype, ...]]] = {
    "add": (np.add, _ALL),
    "sub": (np.subtract, _ALL),
    "max": (lambda old, value: np.where(old < value, value, old), _ALL),
    "min": (lambda old, value: np.where(old > value, value, old), _ALL),
    "nanmax": (np.fmax, _ALL),
    "nanmin": (np.fmin, _ALL),
    "and_": (np.bitwise_and, _INTEGERS),
    "or_": (np.bitwise_or, _INTEGERS),
    "xor": (np.bitwise_xor, _INTEGERS),
    "exch": (ir.exchange, _INTEGERS),
    "inc": (lambda old, limit: np.where(old >= limit, 0, old + 1), _UNSIGNED),
    "dec": (lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1), _UNSIGNED),
    "cas": (lambda old, expected, value: np.where(old == expected, value, old), _INTEGERS),
}
"""Each atomic's new value, from the old one and the operands, and the element types that it works on."""


@family("cuda.{}.array", ("shared", "local"))
def _declare(space: Space, builder: Builder, shape: Value, dtype: Value, alignment: Value = NONE) -> Value:
    element = dtype_argument(builder, dtype)
    if is_bfloat16(element) or is_time(element):
        stand_in = "int64" if is_time(element) else "uint16"
        advice = f"Declare it as `{stand_in}`, and take a `.view` of that."
        builder.refuse(f"numba-cuda cannot declare a {space} array of {element}", advice)
    extents = tuple(_literal(builder, extent, f"the size of a {space} array") for extent in items_of(shape))
    dynamic = space == "shared" and extents == (0,)
    if dynamic:
        extents = (builder.dynamic_shared // element.itemsize,)
    elif min(extents, default=1) < 1:
        builder.refuse(f"a {space} array needs a size of at least 1 on each axis")
    aligned = _alignment(builder, alignment, element, dynamic)
    name = builder.target if builder.target.isidentifier() else space
    strides = row_major_strides(extents, element.itemsize)
    allocation = Allocation(name, space, element, extents, strides, aligned, dynamic=dynamic)
    # Every call of a device function uses the same shared array, but has local arrays of its own.
    # An inner or inlined function is pasted in where it is called, so there each call has its own of both.
    frame = builder.frame
    if space == "local" and frame.compiled_in.typing.recursion:
        builder.unsupported("a local array in a function that calls itself")
    owner = frame.path if space == "local" else frame.path.removeprefix(frame.compiled_in.prefix)
    array = builder.allocate((builder.node, extents, element, owner), allocation)
    shared = [each for each in builder.allocations.values() if each.space == "shared"]
    static = sum(each.nbytes for each in shared if not each.dynamic)
    if static > MAX_STATIC_SHARED and not builder.unless_only_hopper:
        summary = f"the shared arrays take {static:,} bytes, but the limit is {MAX_STATIC_SHARED:,}"
        advice = "For more, declare `cuda.shared.array(0, dtype)` and give `shared_bytes` at the launch."
        builder.unless_only_hopper = builder.finding("compile-error", summary, advice)
    return array


def _alignment(builder: Builder, given: Value, element: np.dtype, dynamic: bool) -> int:
    if not isinstance(given, Static):
        alignment = _literal(builder, given, "an alignment")
        if alignment < _POINTER_BYTES or alignment.bit_count() != 1:
            builder.refuse(f"an alignment must be a power of two, and at least {_POINTER_BYTES}")
        return alignment
    if dynamic:
        return DYNAMIC_ALIGNMENT
    if element.names:
        return max(_POINTER_BYTES, math.gcd(element.itemsize, C128.itemsize))
    # A complex number needs only the alignment of its parts, but the simulator loads it in one piece.
    return element.itemsize if element.kind == "c" else element.alignment


def _literal(builder: Builder, value: Value, role: str) -> int:
    if isinstance(value, Scalar) and value.fixed and value.dtype == I64 and not value.enum:
        return int(value.known)
    builder.integer(value, role)  # if it is not even an integer, that is the better message
    why = "It is fixed when the kernel is compiled. Use a number, or a constant defined outside the kernel."
    if any(isinstance(node, ast.BinOp) for node in ast.walk(builder.node)):
        why = (
            "numba does no arithmetic here. Do it outside the kernel, as in `PADDED = TILE + 1`, "
            "and use that name."
        )
    builder.refuse(f"{role} must be a constant", why)


@function("cuda.const.array_like")
def _array_like(builder: Builder, ndarray: Value) -> Value:
    """It does nothing. An array from outside the kernel is constant already, and any other stays as it is."""
    return array_argument(builder, ndarray)[0]


def _atomic(name: str, builder: Builder, target: Value, index: Value, *values: Value) -> Value:
    update, dtypes = _UPDATES[name]
    array, label = array_argument(builder, target)
    if array.dtype not in dtypes:
        allowed = ", ".join(dtype.name for dtype in dtypes)
        builder.refuse(f"`cuda.atomic.{name}` does not work on {describe(array)}", f"It takes {allowed}.")
    if any(origin.space == "local" for origin in array.origins):
        builder.refuse(f"`{label}` is a local array, and atomics work only on global and shared memory")
    if isinstance(index, Scalar | Group):  # numba takes floats and bools here
        index = map_scalars(index, "", lambda _, each: each if each.dtype.kind in "iuc" else cast(each, I64))
    return access(builder, "atomic", array, index, label, *values, update=update)[0]


@family("cuda.atomic.{}", _UPDATES.keys() - {"cas"})
def _one_operand(name: str, builder: Builder, array: Value, index: Value, value: Value) -> Value:
    return _atomic(name, builder, array, index, value)


@function("cuda.atomic.cas")
def _cas(builder: Builder, array: Value, index: Value, old: Value, value: Value) -> Value:
    return _atomic("cas", builder, array, index, old, value)


@function("cuda.atomic.compare_and_swap")
def _compare_and_swap(builder: Builder, array: Value, old: Value, value: Value) -> Value:
    return _atomic("cas", builder, array, constant(0), old, value)


@function("cuda.threadfence", "cuda.threadfence_system")
def _fence(builder: Builder) -> None:
    builder.wait(ir.Fence(builder.site, name="threadfence", block_only=False))


@function("cuda.threadfence_block")
def _block_fence(builder: Builder) -> None:
    builder.wait(ir.Fence(builder.site, name="threadfence", block_only=True))


def _hinted_array(builder: Builder, array: Value) -> tuple[Array, str]:
    view, label = array_argument(builder, array)
    if view.dtype.kind not in "iuf":
        builder.refuse(
            f"a cache hint needs an array of integers or floats, but `{label}` is {describe(view)}"
        )
    return view, label


@function("cuda.ldca", "cuda.ldcg", "cuda.ldcs", "cuda.ldlu", "cuda.ldcv")
def _hinted_load(builder: Builder, array: Value, index: Value) -> Value:
    view, label = _hinted_array(builder, array)
    return access(builder, "load", view, index, label)[0]


@function("cuda.stcg", "cuda.stcs", "cuda.stwb", "cuda.stwt")
def _hinted_store(builder: Builder, array: Value, index: Value, value: Value) -> None:
    view, label = _hinted_array(builder, array)
    access(builder, "store", view, index, label, value)


@family("cuda.{}", _VECTORS)
def _vector(name: str, builder: Builder, *arguments: Value) -> Value:
    dtype, count = _VECTORS[name]
    given: list[Value] = []
    for argument in arguments:  # a shorter vector gives all of its parts
        given += argument.items if isinstance(argument, Group) else [argument]
    if len(given) != count:
        builder.refuse(f"a {name} has {count} parts, but it is given {len(given)}")
    items = tuple(cast(builder.number(part, "a part of a vector"), dtype) for part in given)
    return Group(items, name, tuple("xyzw"[:count]))

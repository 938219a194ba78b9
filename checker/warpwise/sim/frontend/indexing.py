"""Lowers indexing: of an array, to an access or a view with other strides, and of any other sequence.

A sequence is what a `for` loop can walk over: it has a `length`, and an `item` at each position.
"""

import functools
import operator
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NoReturn, TypeGuard

import numpy as np

from warpwise.diagnostics.wording import plural
from warpwise.sim import ir, values
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.context import how_to_get_a_number
from warpwise.sim.frontend.kinds import is_group, items_of
from warpwise.sim.numeric import BOOL, I64, U8, is_scalar
from warpwise.sim.values import Array, Group, Scalar, Value, Vector, apply, cast, constant, describe

_WHOLE_AXIS = Group((values.NONE, values.NONE, values.NONE), "slice")


def add(left: Scalar, right: Scalar) -> Scalar:
    return right if left.known == 0 else apply(operator.add, I64, left, right)


def times(left: Scalar, right: Scalar) -> Scalar:
    if left.known == 1:
        return right
    return left if right.known == 1 else apply(operator.mul, I64, left, right)


def product(extents: Iterable[Scalar]) -> Scalar:
    return functools.reduce(times, extents, constant(1))


def range_length(start: Vector, stop: Vector, step: Vector) -> Vector:
    return np.maximum(-((start - stop) // step), 0)  # the two negations make `//` round up


def row_major_strides(shape: tuple[Scalar, ...], dtype: np.dtype) -> tuple[Scalar, ...]:
    return tuple(product([constant(dtype.itemsize), *shape[axis + 1 :]]) for axis in range(len(shape)))


def get_item(builder: Builder, array: Array, index: Value, label: str) -> Value:
    """A number, or a view if the index leaves an axis open. A record is a view with no axes."""
    if selects_element(array, index) and not array.dtype.names:
        return access(builder, "load", array, index, label)[0]
    return subarray(builder, array, index, label)


def selects_element(array: Array, index: Value) -> bool:
    items = items_of(index)
    opens_axis = (_is_ellipsis(item) or values.is_none(item) or is_group(item, "slice") for item in items)
    return len(items) >= len(array.shape) and not any(opens_axis)


def access(
    builder: Builder, kind: ir.AccessKind, array: Array, index: Value, label: str, *given: Value, **how: Any
) -> list[Scalar]:
    """Emit a load, a store or an atomic, and return what it reads. `how` is its `count` or its `update`."""
    items = items_of(index)
    if len(items) != len(array.shape):
        _refuse_rank(builder, array, len(items), label)
    if not is_scalar(array.dtype):
        builder.unsupported(f"moving whole elements of type {array.dtype}")
    if kind != "load" and any(origin.space == "constant" for origin in array.origins):
        summary = f"`{label}` is a constant array, which a kernel cannot change"
        builder.refuse(summary, "Pass it as an argument.")
    indices = tuple(_index(builder, item) for item in items)
    stored = tuple(builder.converted(each, array.dtype, f"an element of `{label}`") for each in given)
    if array.dtype.itemsize > 1 and any(origin.is_packed for origin in array.origins):
        if kind == "atomic" or how:
            builder.unsupported(
                "this access to records with misaligned fields (make the dtype with `align=True`)"
            )
        return _access_bytes(builder, subarray(builder, array, index, label), label, *stored)
    op = ir.Access(builder.site, stored, array=array, label=label, indices=indices, kind=kind, **how)
    if "count" not in how:  # only instructions and tensors give one, and they work out their own addresses
        op.wrapping_axes = _signed_axes(items)
    loaded = {} if kind == "store" else dict(builder.fresh(array.dtype) for _ in range(op.count))
    op.results = tuple(loaded)
    builder.emit(op)
    return list(loaded.values())


def _access_bytes(builder: Builder, element: Array, label: str, value: Scalar | None = None) -> list[Scalar]:
    """Load a number that may be misaligned, or store `value` in it: a byte at a time, as numba does."""
    dtype, positions = element.dtype, range(element.dtype.itemsize)
    row = replace(element, dtype=U8, shape=(constant(dtype.itemsize),), strides=(constant(1),))
    if value is None:
        pieces = [access(builder, "load", row, constant(k), label)[0] for k in positions]
        return [apply(lambda *each: np.stack(each, -1).view(dtype)[..., 0], dtype, *pieces)]
    for k in positions:
        piece = apply(lambda x, at: np.array(x)[..., None].view(U8)[..., at][()], U8, value, constant(k))
        access(builder, "store", row, constant(k), label, piece)
    return []


def subarray(builder: Builder, array: Array, index: Value, label: str) -> Array:
    """The view that `index` selects. A slice keeps its axis, a number removes it, and None adds one."""
    offset = array.offset
    shape, strides = [], []
    checked: list[Scalar | None] = []
    items = _one_for_each_axis(builder, array, index, label)
    for item in items:
        if values.is_none(item):
            shape.append(constant(1))
            strides.append(constant(0))
            continue
        extent, stride = array.shape[len(checked)], array.strides[len(checked)]
        if is_group(item, "slice"):
            start, length, step = _slice(builder, item, extent, label)
            shape.append(length)
            strides.append(times(stride, step))
            checked.append(None)
        else:
            given = _index(builder, item)
            checked.append(given)
            # A thread that may not count from the end is stopped below.
            start = apply(values.from_start, I64, given, extent)
        offset = add(offset, times(start, stride))
    if any(checked):
        op = ir.Subscript(builder.site, array=array, label=label, indices=tuple(checked))
        op.wrapping_axes = _signed_axes([item for item in items if not values.is_none(item)])
        builder.emit(op)
    layout = array.layout if _stays_contiguous(array, index) else "A"
    return replace(array, offset=offset, shape=tuple(shape), strides=tuple(strides), layout=layout)


def _stays_contiguous(array: Array, index: Value) -> bool:
    """numba's rule: from the outermost axis inwards, numbers, and then at most one slice with no step."""
    before, after = _around_ellipsis(index)
    misplaced = before if array.layout == "F" else after
    if misplaced and len(before + after) < len(array.shape):
        return False
    items = (before + after)[::-1] if array.layout == "F" else before + after
    if items and is_group(innermost := items[-1], "slice") and values.is_none(innermost.items[2]):
        items.pop()
    return all(isinstance(item, Scalar) for item in items)


def _around_ellipsis(index: Value) -> tuple[list[Value], list[Value]]:
    items = list(items_of(index))
    gap = next((k for k, item in enumerate(items) if _is_ellipsis(item)), len(items))
    return items[:gap], items[gap + 1 :]


def _one_for_each_axis(builder: Builder, array: Array, index: Value, label: str) -> list[Value]:
    """The items of `index`, with `:` for each axis that `...` stands for, or that is left off the end."""
    before, after = _around_ellipsis(index)
    given = sum(not values.is_none(item) for item in before + after)
    if given > len(array.shape):
        _refuse_rank(builder, array, given, label)
    return before + [_WHOLE_AXIS] * (len(array.shape) - given) + after


def _index(builder: Builder, item: Value) -> Scalar:
    if isinstance(item, Array) and builder.has_heap:
        builder.unsupported("indexing with an array")
    return cast(builder.integer(item, "an index"), I64)


def _signed_axes(items: Sequence[Value]) -> tuple[int, ...]:
    """numba counts a negative index from the end only if its type is signed."""
    return tuple(axis for axis, item in enumerate(items) if _is_signed(item))


def _is_signed(item: Value) -> TypeGuard[Scalar]:
    return isinstance(item, Scalar) and item.dtype.kind == "i"


def _require_not_negative(builder: Builder, index: Scalar, summary: str, advice: str = "") -> None:
    """Whether the index is meant to count from the end is known only later: see `sim/signs.py`."""
    holds = apply(lambda at: at >= 0, BOOL, index)
    if not holds.known:
        why = (
            "numba would silently count it from the end. That hides slips, so here it is a fault. "
            f"{advice}If you do mean to count from the end, start it with a minus, as in `-1 - k`."
        )
        finding = builder.finding("out-of-bounds", summary, why)
        builder.emit(ir.NotNegative(builder.site, (holds, index), finding=finding))


def _slice(builder: Builder, bounds: Group, extent: Scalar, label: str) -> tuple[Scalar, Scalar, Scalar]:
    """The first index, the length and the step, with the ends clipped as Python clips them."""
    for end, which in zip(bounds.items, ("start", "end"), strict=False):
        if _is_signed(end):
            summary = f"the {which} of this slice of `{label}` is {{}}"
            _require_not_negative(builder, end, summary, "To stop at the edge, write `max(…, 0)`. ")
    start, stop, step = (
        None if values.is_none(bound) else cast(builder.integer(bound, "a slice's end"), I64)
        for bound in bounds.items
    )
    step = step or constant(1)
    raises = ValueError("slice step cannot be zero")
    builder.require(cast(step, BOOL), "error", "a slice's step is zero", raises=raises)
    if start:
        first = apply(_clip, I64, start, extent, step)
    else:
        first = apply(lambda n, by: values.choose(by < 0, n - 1, 0), I64, extent, step)
    if stop:
        last = apply(_clip, I64, stop, extent, step)
    else:
        last = apply(lambda n, by: values.choose(by < 0, -1, n), I64, extent, step)
    return first, apply(range_length, I64, first, last, step), step


def _clip(end: Vector, extent: Vector, step: Vector) -> Vector:
    """An end lies from 0 to `extent`, or one lower if the slice runs backwards."""
    lowest = values.choose(step < 0, I64.type(-1), 0)
    return np.clip(values.from_start(end, extent), lowest, extent + lowest)


def _is_ellipsis(item: Value) -> bool:
    return isinstance(item, values.Static) and item.value is Ellipsis


def _refuse_rank(builder: Builder, array: Array, given: int, label: str) -> NoReturn:
    indices = "1 index" if given == 1 else f"{given} indices"
    builder.refuse(f"`{label}` is {describe(array)}, but it is given {indices}")


def length(builder: Builder, sequence: Value) -> Scalar:
    match sequence:
        case Array(shape=(first, *_)):
            return first
        case Group(kind="tuple", items=items):
            return constant(len(items), foldable=True)
        case Group(kind="range"):
            return apply(range_length, I64, *(cast(bound, I64) for bound in values.scalars(sequence)))
        case Group(form=form) if form is not None:
            why = "For a tensor's elements, loop over `range(len(…))` and index it."
            builder.refuse(f"{describe(sequence)} cannot be looped over or unpacked", why)
    advice = how_to_get_a_number(sequence)
    if isinstance(sequence, Scalar):
        advice = "To count up to a number, use `range`."
    builder.refuse(f"{describe(sequence)} has no length, and cannot be looped over or unpacked", advice)


def item(builder: Builder, sequence: Value, position: Scalar, label: str) -> Value:
    match sequence:
        case Group(kind="range", items=(Scalar() as start, Scalar() as stop, Scalar() as step)):
            member = cast(add(cast(start, I64), times(position, cast(step, I64))), start.dtype)
            return replace(member, made_by=range, made_from=(start, stop, step))
        case Group(kind="tuple", items=items):
            return _tuple_item(builder, items, position, label)
    advice = how_to_get_a_number(sequence)
    builder.refuse(f"`{label}` is {describe(sequence)}, which cannot be indexed", advice)


def _tuple_item(builder: Builder, items: tuple[Value, ...], position: Scalar, label: str) -> Value:
    summary = f"an index is outside `{label}`, which has {plural(len(items), 'item')}"
    if position.fixed:
        if not -len(items) <= position.known < len(items):
            builder.refuse(summary)
        return items[position.known]
    if not items:
        builder.refuse("an empty tuple cannot be looped over or indexed")
    if len(set(map(describe, items))) > 1:
        builder.refuse("the items of this tuple differ in type", "Such a tuple takes only a constant index.")
    if _is_signed(position):
        _require_not_negative(
            builder, position, f"the index of `{label}`, which has {plural(len(items), 'item')}, is {{}}"
        )
        position = apply(values.from_start, I64, cast(position, I64), constant(len(items)))
    position = cast(position, I64)
    is_inside = apply(lambda k: (k >= 0) & (k < len(items)), BOOL, position)
    builder.require(is_inside, "out-of-bounds", summary, raises=IndexError("tuple index out of range"))

    # Registers cannot be indexed, so each thread finds its item by a binary search of branches.
    def search(low: int, high: int) -> Value:
        if high - low == 1:
            return items[low]
        middle = (low + high) // 2
        below = apply(lambda k: k < middle, BOOL, position)
        return builder.select(below, lambda: search(low, middle), lambda: search(middle, high))

    return search(0, len(items))

"""Reads and writes what an index picks out of an array: a number, a string, a record, or a whole view."""

import operator
from dataclasses import replace

from warpwise.diagnostics.findings import Kind
from warpwise.sim.frontend import array_loops, indexing, records, strings
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.kinds import is_group
from warpwise.sim.frontend.unification import identical
from warpwise.sim.numeric import BOOL
from warpwise.sim.values import Array, Group, Value, apply, choose, constant, describe
from warpwise.source.function import capture_plain

_NO_INDEX = Group(())


def get(builder: Builder, array: Array, index: Value, label: str) -> Value:
    """An element, or a view if the index leaves an axis open."""
    index = _with_numbers(builder, index)
    if name := records.field_named_by(builder, array, index):
        records.require_aligned(builder, array, name)
        array, index = records.field(builder, array, name), _NO_INDEX
        if array.shape:
            return array
    if strings.holds_strings(array) and indexing.selects_element(array, index):
        return strings.load(builder, indexing.subarray(builder, array, index, label), label)
    return indexing.get_item(builder, array, index, label)


def put(builder: Builder, array: Array, index: Value, label: str, value: Value) -> None:
    index = _with_numbers(builder, index)
    if name := records.field_named_by(builder, array, index):
        records.require_aligned(builder, array, name)
        field = records.field(builder, array, name)
        if field.shape and not array.shape:
            _put_array_field(builder, field, label, value)
        else:
            put(builder, field, _NO_INDEX, label, value)
    elif not indexing.selects_element(array, index):
        fill(builder, indexing.subarray(builder, array, index, label), value)
    elif array.dtype.names:
        _put_record(builder, indexing.subarray(builder, array, index, label), label, value)
    elif strings.holds_strings(array):
        strings.store(builder, indexing.subarray(builder, array, index, label), label, value)
    else:
        indexing.access(builder, "store", array, index, label, value)


def _with_numbers(builder: Builder, index: Value) -> Value:
    """In an index, an array of integers with no axes stands for its one element."""
    if isinstance(index, Array) and not index.shape and index.dtype.kind in "iu":
        return indexing.get_item(builder, index, _NO_INDEX, "the index")
    if is_group(index, "tuple") and any(isinstance(item, Array) for item in index.items):
        return Group(tuple(_with_numbers(builder, item) for item in index.items))
    return index


def _put_record(builder: Builder, record: Array, label: str, value: Value) -> None:
    """A field at a time."""
    if not (isinstance(value, Array) and records.is_record(value) and value.dtype == record.dtype):
        summary = f"`{label}` takes a record of its own type here, but it is given {describe(value)}"
        builder.refuse(summary, "Assign to one field at a time.")
    for name in record.dtype.names or ():
        target, source = records.field(builder, record, name), records.field(builder, value, name)
        if target.shape:
            copy(builder, target, source)
        else:
            put(builder, target, _NO_INDEX, label, get(builder, source, _NO_INDEX, label))


def _put_array_field(builder: Builder, field: Array, label: str, value: Value) -> None:
    same_type = isinstance(value, Array) and describe(value) == describe(field)
    if not (isinstance(value, Array) and same_type and all(map(identical, value.shape, field.shape))):
        summary = f"this field of `{label}` is {describe(field)}, and takes only another such field"
        builder.refuse(summary, "Assign to its elements, or to a slice of it.")
    copy(builder, field, value)


def fill(builder: Builder, array: Array, value: Value) -> None:
    """`array[...] = value`."""
    if isinstance(value, Array) and not records.is_record(value):
        if not builder.has_heap:
            builder.refuse(
                "one array cannot be assigned to another inside a kernel", "Copy an element at a time."
            )
        if not array.origins.isdisjoint(value.origins):
            builder.unsupported("assigning one part of an array to another")
        copy(builder, array, broadcast(builder, value, array))
    elif is_group(value, "tuple", "range"):
        if len(array.shape) != 1 or value.kind != "tuple":
            builder.refuse(f"{describe(value)} cannot be assigned to {describe(array)}")
        fits = apply(operator.eq, BOOL, array.shape[0], constant(len(value.items)))
        builder.require(
            fits, "error", f"{describe(value)} is assigned to a slice of {{}}", "", array.shape[0]
        )
        builder.inline(capture_plain(array_loops.copy_items), (array, value), {})
    else:
        builder.inline(capture_plain(array_loops.fill), (array, value), {})


def copy(builder: Builder, target: Array, source: Array) -> None:
    """The two have one shape."""
    builder.inline(capture_plain(array_loops.copy), (target, source), {})


def broadcast(builder: Builder, source: Array, out: Array, kind: Kind = "error") -> Array:
    """A view with the shape of `out`. An axis that is missing, or has length 1, gets a stride of 0."""
    missing = len(out.shape) - len(source.shape)
    if missing < 0:
        builder.fail(f"{describe(source)} does not fit in {describe(out)}")
    strides = [constant(0)] * missing
    for extent, stride, wanted in zip(source.shape, source.strides, out.shape[missing:], strict=True):
        fits = apply(lambda n, m: (n == m) | (n == 1), BOOL, extent, wanted)
        builder.require(fits, kind, "these arrays differ in shape")
        strides.append(apply(lambda n, step: choose(n == 1, 0, step), stride.dtype, extent, stride))
    return replace(source, shape=out.shape, strides=tuple(strides), layout="A")

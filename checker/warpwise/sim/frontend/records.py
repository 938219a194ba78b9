"""The fields of records. A field is a view: the same strides, another offset and another element type."""

from dataclasses import replace

from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.indexing import add, row_major_strides
from warpwise.sim.frontend.kinds import is_text
from warpwise.sim.frontend.names import suggestion
from warpwise.sim.values import Array, Scalar, Value, constant


def is_record(value: Value) -> bool:
    """A record is a view with no axes."""
    return isinstance(value, Array) and not value.shape and value.dtype.names is not None


def field_named_by(builder: Builder, array: Array, index: Value) -> str | None:
    """A field is picked by its name, or in one record also by its position."""
    if is_text(index):
        return str(index.value)
    if not (is_record(array) and isinstance(index, Scalar)):
        return None
    names = array.dtype.names or ()
    if not index.fixed or not 0 <= index.known < len(names):
        builder.refuse(f"a record takes the name of a field, or a constant from 0 to {len(names) - 1}")
    return names[index.known]


def field(builder: Builder, array: Array, name: str) -> Array:
    """One field of each record. A field that is itself an array adds its axes."""
    fields = array.dtype.fields
    if not fields or name not in fields:
        what = "this record" if fields else f"an array of {array.dtype}"
        builder.refuse(f"{what} has no field {name!r}", suggestion(name, fields or ()))
    field_type, start = fields[name][:2]
    axes = tuple(map(constant, field_type.shape))
    return replace(
        array,
        dtype=field_type.base,
        offset=add(array.offset, constant(start)),
        shape=array.shape + axes,
        strides=array.strides + row_major_strides(axes, field_type.base),
        layout="A" if array.shape else "C",
    )


def require_aligned(builder: Builder, array: Array, name: str) -> None:
    """numba-cuda asks this of the field of one record, but not of a view of that field in all of them."""
    fields = array.dtype.fields
    if is_record(array) and fields and name in fields:
        field_type, start = fields[name][:2]
        if start % field_type.base.alignment:
            summary = f"the field {name!r} is not aligned: a {field_type.base} cannot start at byte {start}"
            builder.refuse(summary, "Make the dtype with `align=True`.")

"""What a `for` loop can walk over: anything with a `length`, and an `item` at each position.

`indexing` has arrays, tuples and ranges. These are the iterators that are made out of those.
"""

import functools
import operator
from dataclasses import replace
from typing import Final

import numpy as np

from warpwise.sim import ir
from warpwise.sim.frontend import elements, indexing, strings
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.kinds import is_group
from warpwise.sim.frontend.unification import identical
from warpwise.sim.numeric import BOOL, I64, U64
from warpwise.sim.values import (
    Array,
    Group,
    Scalar,
    Static,
    Value,
    apply,
    cast,
    constant,
    register,
    scalars,
)

FLAT: Final = "flat iterator"  # holds an array
INDICES: Final = "`np.ndindex`"  # holds a shape
ELEMENTS: Final = "`np.nditer`"  # holds an array, and gives a view of each element
STARTED: Final = (
    "iterator"  # holds a sequence, and the name of a register with the position that it has reached
)
UNROLLED: Final = "`literal_unroll`"  # holds the items of a tuple, which may differ in type
ITERATORS = ("zip", "enumerate", INDICES, ELEMENTS, STARTED)  # these cannot be indexed


def length(builder: Builder, sequence: Value) -> Scalar:
    match sequence:
        case Group(kind="enumerate", items=(inner, _)):
            return length(builder, inner)
        case Group(kind="zip", items=items):
            lengths = (length(builder, inner) for inner in items)
            return functools.reduce(functools.partial(apply, np.minimum, I64), lengths)
        case Group(kind=kind, items=(Array() as array,)) if kind in (FLAT, ELEMENTS):
            return indexing.product(array.shape)
        case Group(kind=kind) if kind == INDICES:
            return indexing.product(scalars(sequence))
        case Group(kind=kind, items=(inner, _)) if kind == STARTED:
            left = apply(operator.sub, I64, length(builder, inner), _position(sequence))
            return builder.number(builder.materialise(left), "a length")  # now, since the position changes
        case Group(kind=kind, items=items) if kind == UNROLLED:
            return constant(len(items))
    if strings.is_string(sequence):
        return strings.length(sequence)
    return indexing.length(builder, sequence)


def item(builder: Builder, sequence: Value, position: Scalar, label: str) -> Value:
    match sequence:
        case Group(kind="enumerate", items=(inner, Scalar() as start)):
            return Group((indexing.add(start, position), item(builder, inner, position, label)))
        case Group(kind="zip", items=items):
            return Group(tuple(item(builder, inner, position, label) for inner in items))
        case Group(kind=kind) if kind == FLAT:
            return elements.get(builder, *flat_place(sequence, position), label)
        case Group(kind=kind) if kind == ELEMENTS:
            return indexing.subarray(builder, *flat_place(sequence, position), label)
        case Group(kind=kind) if kind == STARTED:  # it was long enough, unless something else has used it too
            summary = "the simulator does not support using up one iterator in two places at once"
            builder.require(has_more(builder, sequence), "unsupported", summary)
            return advance(builder, sequence, label)
        case Array():
            return elements.get(builder, sequence, position, label)
        case Group(kind=kind) if kind == INDICES:
            return _unravel(position, tuple(scalars(sequence)))
    if strings.is_string(sequence) and (codes := strings.codes_of(sequence)).kind == strings.BYTES:
        sequence = Group(codes.items)
    elif strings.is_string(sequence) and builder.has_heap:
        builder.unsupported("taking a string apart")
    return indexing.item(builder, sequence, position, label)


def start(builder: Builder, sequence: Value, variable: str = "") -> Group:
    """`iter(sequence)`. Its position has a register of its own, so that all its names share that."""
    if is_group(sequence, STARTED):
        return sequence
    length(builder, sequence)  # which refuses what is no sequence
    name = f"{builder.frame.path}$position@{variable or id(builder.node)}"
    builder.emit(ir.Assign(builder.site, (constant(0),), (name,)))
    return Group((builder.materialise(sequence), Static(name)), STARTED)


def for_indexing(owner: Value) -> Value:
    """A flat iterator can be indexed however far it has got."""
    return owner.items[0] if is_group(owner, STARTED) and is_group(owner.items[0], FLAT) else owner


def has_more(builder: Builder, iterator: Group) -> Scalar:
    return apply(operator.gt, BOOL, length(builder, iterator), constant(0))


def advance(builder: Builder, iterator: Group, label: str) -> Value:
    position = _position(iterator)
    value = builder.materialise(item(builder, iterator.items[0], position, label))
    builder.emit(ir.Assign(builder.site, (indexing.add(position, constant(1)),), (str(position.register),)))
    return value


def _position(iterator: Group) -> Scalar:
    name = iterator.items[1]
    assert isinstance(name, Static)
    return register(name.value, I64)


def flat(array: Array) -> Value:
    """`array.flat`. If the elements are evenly spaced, one axis serves, which is quicker to index."""
    dense = indexing.row_major_strides(array.shape, array.dtype)
    if array.shape and all(map(identical, array.strides, dense)):
        array = replace(array, shape=(indexing.product(array.shape),), strides=dense[-1:])
    return Group((array,), FLAT)


def flat_place(iterator: Group, position: Scalar) -> tuple[Array, Group]:
    """The array and the index that `array.flat[position]` stands for. numba never counts it from the end."""
    (array,) = iterator.items
    assert isinstance(array, Array)
    index = _unravel(cast(position, I64), array.shape)
    return array, Group(tuple(cast(each, U64) for each in scalars(index)))


def _unravel(position: Scalar, shape: tuple[Scalar, ...]) -> Group:
    """The index at this position in row-major order. Past the end, it is outside the first axis."""
    index = []
    for extent in reversed(shape[1:]):
        index.append(apply(operator.mod, I64, position, extent))
        position = apply(operator.floordiv, I64, position, extent)
    return Group((position, *reversed(index)) if shape else ())

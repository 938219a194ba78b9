"""NumPy's functions and methods that walk over an array: iterators, reductions and searches."""

import ast
from collections.abc import Callable

import numpy as np

from warpwise.sim.frontend import array_loops, sequences
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.indexing import get_item, product
from warpwise.sim.frontend.kinds import is_group, is_text
from warpwise.sim.frontend.library.attributes import attribute
from warpwise.sim.frontend.library.registry import (
    FUNCTIONS,
    array_argument,
    dtype_argument,
    family,
    function,
    inline,
)
from warpwise.sim.frontend.operators import negate, operate, truth
from warpwise.sim.numeric import BOOL, F64, I64, U64
from warpwise.sim.values import (
    Array,
    Fixed,
    Group,
    Name,
    Scalar,
    Static,
    Value,
    apply,
    cast,
    choose,
    constant,
)

_LEFT = Static("left")


@function("np.ndindex")
def _ndindex(builder: Builder, *sizes: Value) -> Value:
    if len(sizes) == 1 and is_group(sizes[0], "tuple"):
        sizes = sizes[0].items
    shape = [cast(builder.integer(size, "a size"), I64) for size in sizes]
    # numba looks only for a size of 0 before it starts, so a negative one gives the index 0 once.
    extents = (apply(lambda n: choose(n < 0, 1, n), I64, size) for size in shape)
    return Group(tuple(extents), sequences.INDICES)


@function("np.ndenumerate")
def _ndenumerate(builder: Builder, value: Value) -> Value:
    array, _ = array_argument(builder, value)
    return Group((Group(array.shape, sequences.INDICES), sequences.flat(array)), "zip")


@function("array.sum", "np.sum")
def _sum(builder: Builder, value: Value, *, dtype: Value | None = None) -> Value:
    array, _ = array_argument(builder, value)
    if dtype is None:
        return inline(builder, array_loops.array_total, array, constant(0, _accumulator(array)))
    wanted = dtype_argument(builder, dtype)
    total = inline(builder, array_loops.total, sequences.flat(array), constant(0, wanted))
    return builder.converted(total, wanted, "the sum")


def _accumulator(array: Array) -> np.dtype:
    """Integers add up in 64 bits."""
    return {"b": I64, "i": I64, "u": U64}.get(array.dtype.kind, array.dtype)


def _mean(builder: Builder, array: Array) -> Value:
    mean = operate(builder, ast.Div, _sum(builder, array), product(array.shape))
    return cast(mean, array.dtype) if array.dtype.kind == "f" else mean


def _deviation(builder: Builder, array: Array) -> Value:
    return operate(builder, ast.Pow, inline(builder, array_loops.variance, array), constant(0.5, F64))


def _has(builder: Builder, array: Array, wanted: bool) -> Scalar:
    return truth(builder, inline(builder, array_loops.has_truth, array, constant(wanted, BOOL)))


_REDUCTIONS: dict[str, Callable[[Builder, Array], Value]] = {
    "mean": _mean,
    "var": lambda builder, array: inline(builder, array_loops.variance, array),
    "std": _deviation,
    "prod": lambda builder, array: inline(builder, array_loops.product, array, constant(1, array.dtype)),
    "any": lambda builder, array: _has(builder, array, True),
    "all": lambda builder, array: negate(_has(builder, array, False)),
    "argmax": lambda builder, array: inline(
        builder, array_loops.position_of_best, array, Name("operator.gt")
    ),
    "argmin": lambda builder, array: inline(
        builder, array_loops.position_of_best, array, Name("operator.lt")
    ),
}


@family("np.{}", _REDUCTIONS)
@family("array.{}", _REDUCTIONS)
def _reduction(name: str, builder: Builder, value: Value) -> Value:
    if name in ("any", "all") and isinstance(value, Scalar):
        return cast(value, BOOL)
    return _REDUCTIONS[name](builder, array_argument(builder, value)[0])


@function("np.count_nonzero")
def _count_nonzero(builder: Builder, value: Value) -> Value:
    return inline(builder, array_loops.count_nonzero, array_argument(builder, value)[0])


@function("np.nansum")
def _nansum(builder: Builder, value: Value) -> Value:
    array, _ = array_argument(builder, value)
    zero = constant(0, I64 if array.dtype.kind in "iu" else array.dtype)
    return inline(builder, array_loops.total_of_numbers, array, zero)


@function("np.searchsorted")
def _searchsorted(builder: Builder, a: Value, v: Value, side: Value = _LEFT) -> Value:
    if not is_text(side) or side.value not in ("left", "right"):
        builder.refuse('the side must be "left" or "right"')
    goes_before = Name("operator.lt" if side.value == "left" else "operator.le")
    array, _ = array_argument(builder, a)
    return inline(builder, array_loops.bisect, array, builder.number(v, "the value to find"), goes_before)


@function("to_fixed_tuple")
def _to_fixed_tuple(builder: Builder, array: Value, length: Value) -> Value:
    source, label = array_argument(builder, array)
    count = builder.integer(length, "the length")
    if not count.fixed or len(source.shape) != 1:
        builder.refuse("`to_fixed_tuple` takes a 1D array and a constant length")
    return Group(tuple(get_item(builder, source, constant(k), label) for k in range(count.known)))


@function("array.item")
def _item(builder: Builder, array: Array) -> Value:
    is_single = apply(lambda size: size == 1, BOOL, product(array.shape))
    builder.require(is_single, "error", "`.item()` needs an array of exactly one element")
    return get_item(builder, array, Group((constant(0),) * len(array.shape)), "the array")


@family("np.{}", ("shape", "size", "real", "imag"))
def _as_attribute(name: str, builder: Builder, value: Value) -> Value:
    return attribute(builder, value, name)


FUNCTIONS["np.asarray"] = lambda builder, value: array_argument(builder, value)[0]
FUNCTIONS["np.isscalar"] = lambda builder, value: constant(isinstance(value, Scalar), BOOL, Fixed.FROZEN)

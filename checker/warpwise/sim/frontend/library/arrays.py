"""NumPy's functions and methods that walk over an array: iterators, reductions and searches."""

import ast
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from warpwise.sim.frontend import array_loops, elements, sequences
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.indexing import get_item, product
from warpwise.sim.frontend.kinds import is_group, is_text, items_of
from warpwise.sim.frontend.library.attributes import attribute
from warpwise.sim.frontend.library.registry import (
    FUNCTIONS,
    array_argument,
    dtype_argument,
    family,
    first_label,
    function,
    inline,
)
from warpwise.sim.frontend.library.views import transposed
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
    describe,
    map_scalars,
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


@function("np.nditer")
def _nditer(builder: Builder, operands: Value) -> Value:
    """It goes by columns if most of the arrays are column-major."""
    arrays = [array_argument(builder, each)[0] for each in items_of(operands)]
    largest = max(arrays, key=lambda array: len(array.shape))
    layouts = [array.layout for array in arrays if len(array.shape) > 1]
    views = [elements.broadcast(builder, array, largest, "unsupported") for array in arrays]
    if layouts.count("F") > layouts.count("C"):
        views = list(map(transposed, views))
    iterators = tuple(Group((view,), sequences.ELEMENTS) for view in views)
    return Group(iterators, "zip") if len(iterators) > 1 else iterators[0]


@function("literal_unroll", "cuda.literal_unroll")
def _literal_unroll(builder: Builder, container: Value) -> Value:
    if not is_group(container, "tuple") or not container.items:
        return container
    items = (map_scalars(item, "", lambda _, each: replace(each, fixed=Fixed.NO)) for item in container.items)
    return Group(tuple(items), sequences.UNROLLED)


FUNCTIONS["iter"] = lambda builder, iterable: sequences.start(builder, iterable)


@function("next")
def _next(builder: Builder, iterator: Value) -> Value:
    if not is_group(iterator, *sequences.ITERATORS):
        builder.refuse(f"`next` needs an iterator, not {describe(iterator)}", "Make one with `iter`.")
    started = sequences.start(builder, iterator)
    summary = "`next` is called on an iterator that has no more items"
    builder.require(sequences.has_more(builder, started), "error", summary, raises=StopIteration())
    return sequences.advance(builder, started, first_label(builder))


def require_elements(builder: Builder, array: Array, name: str) -> None:
    is_filled = apply(lambda size: size > 0, BOOL, product(array.shape))
    builder.require(is_filled, "error", f"`{name}` is given an empty array")


@function("array.sum", "np.sum")
def _sum(builder: Builder, value: Value, *, dtype: Value | None = None) -> Value:
    array, _ = array_argument(builder, value)
    if dtype is None and not array.shape:
        return inline(builder, array_loops.total, sequences.flat(array), constant(0, _accumulator(array)))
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
    array, _ = array_argument(builder, value)
    if name.startswith("arg"):
        require_elements(builder, array, name)
    return _REDUCTIONS[name](builder, array)


FUNCTIONS["np.average"] = lambda builder, a: _mean(builder, array_argument(builder, a)[0])


@function("np.array_equal")
def _array_equal(builder: Builder, first: Value, second: Value) -> Value:
    if isinstance(first, Scalar) and isinstance(second, Scalar):
        return operate(builder, ast.Eq, first, second)
    if builder.has_heap:
        builder.unsupported("`np.array_equal` of arrays")
    builder.refuse("`np.array_equal` does not work on arrays inside a kernel", "Write a `for` loop.")


@function("np.count_nonzero")
def _count_nonzero(builder: Builder, value: Value) -> Value:
    if isinstance(value, Scalar):
        return cast(cast(value, BOOL), I64)
    return inline(builder, array_loops.count_nonzero, array_argument(builder, value)[0])


@family("np.nan{}", ("sum", "prod"))
def _fold_numbers(name: str, builder: Builder, value: Value) -> Value:
    array, _ = array_argument(builder, value)
    start, combine = (0, "operator.add") if name == "sum" else (1, "operator.mul")
    dtype = I64 if array.dtype.kind in "iu" else array.dtype
    return inline(builder, array_loops.fold_numbers, array, constant(start, dtype), Name(combine))


@family("np.nan{}", ("mean", "var", "std"))
def _statistic_of_numbers(name: str, builder: Builder, value: Value) -> Value:
    loop = array_loops.mean_of_numbers if name == "mean" else array_loops.variance_of_numbers
    result = inline(builder, loop, array_argument(builder, value)[0])
    return operate(builder, ast.Pow, result, constant(0.5, F64)) if name == "std" else result


@function("np.trace")
def _trace(builder: Builder, a: Value, offset: Value | None = None) -> Value:
    array, label = array_argument(builder, a)
    if len(array.shape) != 2 or array.dtype.kind not in "fc":
        builder.refuse(f"`np.trace` needs a 2D array of floats, but `{label}` is {describe(array)}")
    return inline(builder, array_loops.trace, array, builder.integer(offset or constant(0), "the offset"))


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
    builder.require(
        is_single,
        "error",
        "`.item()` needs an array of exactly one element",
        raises=ValueError("item(): can only convert an array of size 1 to a Python scalar"),
    )
    return get_item(builder, array, Group((constant(0),) * len(array.shape)), "the array")


@family("np.{}", ("shape", "size", "real", "imag"))
def _as_attribute(name: str, builder: Builder, value: Value) -> Value:
    return attribute(builder, value, name)


FUNCTIONS["np.asarray"] = lambda builder, value: array_argument(builder, value)[0]
FUNCTIONS["np.isscalar"] = lambda builder, value: constant(isinstance(value, Scalar), BOOL, Fixed.FROZEN)

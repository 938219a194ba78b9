"""CuTe's layout algebra. The divides and products are made of composition and complement."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, overload

import numpy as np

from warpwise.layout.layout import Layout, make_layout, rank, require_layouts, size
from warpwise.layout.shapes import LayoutError, Nested, checked, column_major, counted, leaves, text
from warpwise.layout.swizzle import Swizzle, SwizzledLayout

Tiler: TypeAlias = "Layout | int | tuple[Tiler, ...] | None"
"""A layout; `n`, for `n:1`; None, to leave a mode alone; or a tuple of these, one for each mode."""
Mode = tuple[int, int]
"""The size and the stride of a mode that is not nested."""


def offsets(layout: Layout | SwizzledLayout) -> np.ndarray:
    """The offset of every index, in order."""
    return np.broadcast_to(layout(np.arange(size(layout))), size(layout))


def cosize(layout: Layout | SwizzledLayout) -> int:
    """One more than the largest offset: the length of the array that the layout needs."""
    if isinstance(layout, SwizzledLayout):
        return int(offsets(layout).max()) + 1
    require_layouts("cosize", layout)
    return layout(size(layout) - 1) + 1


def coalesce(layout: Layout, profile: Nested = 1) -> Layout:
    """The same function of the index, in as few modes as can be. The nesting of `profile` is kept."""
    require_layouts("coalesce", layout)
    if isinstance(profile, tuple | list):
        return _by_mode(coalesce, layout, profile)
    return _from_modes(_merged(_flat(layout)))


@overload
def composition(outer: Layout, inner: Tiler) -> Layout: ...
@overload
def composition(outer: Swizzle | SwizzledLayout, inner: Tiler) -> SwizzledLayout: ...
def composition(outer: Any, inner: Any) -> Layout | SwizzledLayout:
    """The layout that takes `i` to `outer(inner(i))`: `inner` chooses among the elements of `outer`."""
    if isinstance(outer, Swizzle):
        return SwizzledLayout(outer, inner)
    if isinstance(outer, SwizzledLayout):
        return SwizzledLayout(outer.swizzle, composition(outer.layout, inner))
    require_layouts("composition", outer)
    if inner is None:
        return outer
    if isinstance(inner, tuple):
        return make_layout(*list(_by_mode(composition, outer, inner))[: len(inner)])
    if not isinstance(inner, Layout):
        return _walk(outer, _as_layout(inner).shape, 1)
    if isinstance(inner.shape, tuple):
        return make_layout(*(composition(outer, mode) for mode in inner))
    return _walk(outer, inner.shape, inner.stride)


def _walk(layout: Layout, count: int, step: int) -> Layout:
    """The layout of `count` elements of `layout`, taken `step` apart."""
    if step == 0:
        return Layout(count, 0)
    failure = f"Cannot compose {layout} with {count}:{step}, which takes {count} elements, {step} apart"
    # The last mode has no end, so it matters even if its size is 1.
    *modes, (_, last_stride) = _merged([*_flat(layout)[:-1], (2, leaves(layout.stride)[-1])])
    taken = []
    for extent, stride in modes:
        if step > extent and step % extent:
            raise LayoutError(
                f"{failure}. A step of {step} does not pass over its mode {extent}:{stride} a whole number "
                "of times, so the offsets would be unevenly spaced, and no stride describes them."
            )
        here = min(_ceil_div(extent, step), count)
        if count % here:
            raise LayoutError(
                f"{failure}. Its mode {extent}:{stride} supplies {here} at a time, and {here} does not "
                f"divide {count}, so the last run would be cut short, and no shape describes that."
            )
        if here > 1:
            taken.append((here, step * stride))
        count, step = count // here, _ceil_div(step, extent)
    if count > 1 or not taken:
        taken.append((count, step * last_stride))
    return _from_modes(taken)


def complement(layout: Layout, cover: Nested = None) -> Layout:
    """Where to start copies of `layout`, so that they fill its gaps and then cover `cover` offsets."""
    require_layouts("complement", layout)
    gaps, reached = [], 1
    for extent, stride in sorted(
        _merged(mode for mode in _flat(layout) if mode[1]), key=lambda mode: mode[1]
    ):
        if stride < reached:
            raise LayoutError(
                f"{layout} has no complement: its mode {extent}:{stride} steps inside the {reached} offsets "
                "that its other modes span, so the modes overlap and copies of it cannot fill the gaps."
            )
        gaps.append((stride // reached, reached))
        reached = extent * stride
    repeats, left = 1, reached
    for extent in leaves(cosize(layout) if cover is None else checked(cover, "size to cover", least=1)):
        repeats, left = repeats * _ceil_div(extent, left), _ceil_div(left, extent)
    return _from_modes(_merged([*gaps, (repeats, reached)]))


def right_inverse(layout: Layout) -> Layout:
    """From an offset back to its index, for the offsets 0, 1, 2, ... up to the first that is missing."""
    require_layouts("right_inverse", layout)
    modes, reached = [], 1
    for extent, stride, index_step in _by_stride(layout):
        if stride == reached:
            modes.append((extent, index_step))
            reached *= extent
    return _from_modes(_merged(modes))


def left_inverse(layout: Layout) -> Layout:
    """From each offset that `layout` gives back to its index. Other offsets give anything."""
    require_layouts("left_inverse", layout)
    modes, reached, step = [], 1, 0
    ordered = _by_stride(layout)
    for _, stride, index_step in ordered:
        if stride % reached:
            raise LayoutError(
                f"{layout} has no left inverse: its stride {stride} is not a multiple of its stride "
                f"{reached}, so dividing an offset cannot tell how far along each mode it is."
            )
        if stride:
            modes.append((stride // reached, step))
            reached, step = stride, index_step
    return _from_modes(_merged([*modes, (ordered[-1][0], step)]))


def logical_divide(layout: Layout, tiler: Tiler) -> Layout:
    """Splits a layout, or with a tuple each mode, into (place in a tile, which tile). It rounds up."""
    require_layouts("logical_divide", layout)
    if tiler is None:
        return layout
    if isinstance(tiler, tuple):
        return _by_mode(logical_divide, layout, tiler)
    tile = _as_layout(tiler)
    return composition(layout, make_layout(tile, complement(tile, coalesce(layout).shape)))


def zipped_divide(layout: Layout, tiler: Tiler) -> Layout:
    """`logical_divide`, gathered into two modes: ((tile rows, tile columns), (tiles down, tiles across))."""
    return _gathered(logical_divide(layout, tiler), tiler)


def _gathered(divided: Layout, tiler: Tiler) -> Layout:
    if not isinstance(tiler, tuple):
        if rank(divided) != 2:
            raise LayoutError(
                f"None leaves the mode {divided} undivided, so it has no tile to gather. "
                "Give its size to put all of it in the tile, or 1 to put none."
            )
        return divided
    tiles, rests = zip(*map(_gathered, divided, tiler), strict=True)
    return make_layout(make_layout(*tiles), make_layout(*rests, *list(divided)[len(tiler) :]))


def tiled_divide(layout: Layout, tiler: Tiler) -> Layout:
    """`zipped_divide`, with its second mode unpacked: (tile, tiles down, tiles across)."""
    return unpacked(*zipped_divide(layout, tiler))


def unpacked(first: Layout, rest: Layout) -> Layout:
    return make_layout(first, *rest) if rank(rest) > 1 else make_layout(first, rest)


def logical_product(block: Layout, tiler: Tiler) -> Layout:
    """Repeats `block` in the arrangement that `tiler` gives: (place in a block, which block)."""
    require_layouts("logical_product", block)
    if tiler is None:
        return block
    if isinstance(tiler, tuple):
        return _by_mode(logical_product, block, tiler)
    repeats = _as_layout(tiler)
    return make_layout(block, composition(complement(block, size(block) * cosize(repeats)), repeats))


def blocked_product(block: Layout, repeats: Layout) -> Layout:
    """Copies of `block` laid side by side, each in one piece."""
    require_layouts("blocked_product", block, repeats)
    inside, across = _padded_product(block, repeats)
    return zip_modes(make_layout(inside, across))


def raked_product(block: Layout, repeats: Layout) -> Layout:
    """Copies of `block` interleaved, so that the copies of each of its elements lie together."""
    require_layouts("raked_product", block, repeats)
    inside, across = _padded_product(block, repeats)
    return zip_modes(make_layout(across, inside))


def _padded_product(*pair: Layout) -> Layout:
    modes = max(map(rank, pair))
    block, repeats = (make_layout(*layout, *[Layout(1)] * (modes - rank(layout))) for layout in pair)
    return logical_product(block, repeats)


def zip_modes(layout: Layout) -> Layout:
    """CuTe's `zip`: the modes ((a, b), (x, y)) become ((a, x), (b, y))."""
    require_layouts("zip_modes", layout)
    if len(set(map(rank, layout))) > 1:
        raise LayoutError(f"Cannot zip {layout}: its modes must all have the same number of parts.")
    return make_layout(*(make_layout(*parts) for parts in zip(*layout, strict=True)))


def _by_mode(operation: Callable[[Layout, Any], Layout], layout: Layout, parts: Any) -> Layout:
    """Applies an operation to each mode with its own part. Modes beyond the last part are kept."""
    if not isinstance(parts, tuple) or not parts:
        raise LayoutError(f"Expected a tuple with a part for each mode, not {parts}.")
    if len(parts) > rank(layout):
        raise LayoutError(
            f"{text(parts)} has {len(parts)} parts, one for each mode, "
            f"but {layout} has only {counted(rank(layout), 'mode')}."
        )
    return make_layout(*map(operation, layout, parts), *list(layout)[len(parts) :])


def _as_layout(tiler: Any) -> Layout:
    return tiler if isinstance(tiler, Layout) else Layout(checked(tiler, "tiler", least=1))


def _flat(layout: Layout) -> list[Mode]:
    return list(zip(leaves(layout.shape), leaves(layout.stride), strict=True))


def _merged(modes: Iterable[Mode]) -> list[Mode]:
    """Drops modes of size 1, and joins each mode that carries on where the one before it ends."""
    merged: list[Mode] = []
    for extent, stride in modes:
        if merged and stride == merged[-1][0] * merged[-1][1]:
            merged[-1] = (merged[-1][0] * extent, merged[-1][1])
        elif extent > 1:
            merged.append((extent, stride))
    return merged


def _from_modes(modes: list[Mode]) -> Layout:
    if len(modes) > 1:
        return Layout(*zip(*modes, strict=True))
    return Layout(*modes[0]) if modes else Layout(1, 0)


def _by_stride(layout: Layout) -> list[tuple[int, int, int]]:
    """Each mode's size, its stride and the step that it makes in the index, smallest stride first."""
    flat = coalesce(layout)
    modes = zip(leaves(flat.shape), leaves(flat.stride), leaves(column_major(flat.shape)), strict=True)
    return sorted(modes, key=lambda mode: mode[1])


def _ceil_div(number: int, divisor: int) -> int:
    return -(-number // divisor)

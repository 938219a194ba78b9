"""CuTe's layout algebra. The divides and products are made of composition and complement."""

from collections.abc import Callable
from typing import Any, TypeAlias, overload

import numpy as np

from warpwise.hardware import ceil_div
from warpwise.layout import shapes
from warpwise.layout.layout import Layout, composed, from_modes, make_layout, rank, require_layouts, size
from warpwise.layout.shapes import LayoutError, Nested, checked, flattened, leaves, merged
from warpwise.layout.swizzle import Swizzle, SwizzledLayout

Tiler: TypeAlias = "Layout | int | tuple[Tiler, ...] | None"
"""A layout; `n`, for `n:1`; None, to leave a mode alone; or a tuple of these, one for each mode."""


def offsets(layout: Layout | SwizzledLayout) -> np.ndarray:
    """The offset of every index, in order."""
    return np.broadcast_to(layout(np.arange(size(layout), dtype=np.int64)), size(layout))


def cosize(layout: Layout | SwizzledLayout) -> int:
    """One more than the largest offset: the length of the array that the layout needs.

    >>> cosize(Layout(4, 2))
    7
    """
    if isinstance(layout, SwizzledLayout):
        return int(offsets(layout).max()) + 1
    require_layouts("cosize", layout)
    return layout(size(layout) - 1) + 1


def coalesce(layout: Layout, profile: Nested = 1) -> Layout:
    """The same function of the index, in as few modes as can be. The nesting of `profile` is kept.

    >>> coalesce(Layout((2, 1, 4), (1, 5, 2)))
    8:1
    """
    require_layouts("coalesce", layout)
    if isinstance(profile, tuple | list):
        return _by_mode(coalesce, layout, profile)
    return from_modes(merged(flattened(layout.shape, layout.stride)))


@overload
def composition(outer: Layout, inner: Tiler) -> Layout: ...
@overload
def composition(outer: Swizzle | SwizzledLayout, inner: Tiler) -> SwizzledLayout: ...
def composition(outer: Any, inner: Any) -> Layout | SwizzledLayout:
    """The layout that takes `i` to `outer(inner(i))`: `inner` chooses among the elements of `outer`.

    >>> composition(Layout((4, 8), (8, 1)), Layout(4, 8))
    4:2
    """
    if isinstance(outer, Swizzle):
        return SwizzledLayout(outer, inner)
    if isinstance(outer, SwizzledLayout):
        return SwizzledLayout(outer.swizzle, composition(outer.layout, inner))
    require_layouts("composition", outer)
    if inner is None:
        return outer
    if isinstance(inner, tuple):
        modes = list(_by_mode(composition, outer, inner))
        return make_layout(*modes[: len(inner)])  # As in CuTe, the modes beyond the tiler's are dropped.
    if isinstance(inner, Layout):
        return composed(outer, inner.shape, inner.stride)
    return composed(outer, _as_layout(inner).shape, 1)


def complement(layout: Layout, cover: Nested = None) -> Layout:
    """Where to start copies of `layout`, so that they fill its gaps and then cover `cover` offsets.

    >>> complement(Layout(4, 2), 24)
    (2,3):(1,8)
    """
    require_layouts("complement", layout)
    modes = merged((extent, stride) for extent, stride in flattened(layout.shape, layout.stride) if stride)
    gaps = []
    reached = 1  # The modes so far, with their gaps filled, span this many offsets.
    for extent, stride in sorted(modes, key=lambda mode: mode[1]):
        if stride < reached:
            cause = f"its mode {extent}:{stride} steps inside the {reached} offsets that its other modes span"
            effect = "the modes overlap and copies of it cannot fill the gaps"
            raise LayoutError(f"{layout} has no complement: {cause}, so {effect}.")
        gaps.append((stride // reached, reached))
        reached = extent * stride
    cover = cosize(layout) if cover is None else checked(cover, "size to cover", least=1)
    # Divide `cover` by `reached`, rounding up in each of its modes, so that a shape is covered along all.
    repeats, divisor = 1, reached
    for extent in leaves(cover):
        repeats *= ceil_div(extent, divisor)
        divisor = ceil_div(divisor, extent)
    return from_modes(merged([*gaps, (repeats, reached)]))


def right_inverse(layout: Layout) -> Layout:
    """From an offset back to its index, for the offsets 0, 1, 2, ... up to the first that is missing.

    >>> right_inverse(Layout((4, 8), (8, 1)))
    (8,4):(4,1)
    """
    require_layouts("right_inverse", layout)
    modes, reached = [], 1
    for extent, stride, index_step in _by_stride(layout):
        if stride == reached:
            modes.append((extent, index_step))
            reached *= extent
    return from_modes(merged(modes))


def left_inverse(layout: Layout) -> Layout:
    """From each offset that `layout` gives back to its index. Other offsets give anything.

    >>> left_inverse(Layout(4, 2))(6)
    3
    """
    require_layouts("left_inverse", layout)
    modes, reached, step = [], 1, 0
    ordered = _by_stride(layout)
    last_extent = ordered[-1][0]
    for _, stride, index_step in ordered:
        if stride % reached:
            cause = f"its stride {stride} is not a multiple of its stride {reached}"
            effect = "dividing an offset cannot tell how far along each mode it is"
            raise LayoutError(f"{layout} has no left inverse: {cause}, so {effect}.")
        if stride:
            modes.append((stride // reached, step))
            reached, step = stride, index_step
    return from_modes(merged([*modes, (last_extent, step)]))


def logical_divide(layout: Layout, tiler: Tiler) -> Layout:
    """Splits a layout, or with a tuple each mode, into (place in a tile, which tile). It rounds up.

    >>> logical_divide(Layout(12), 4)
    (4,3):(1,4)
    """
    require_layouts("logical_divide", layout)
    if tiler is None:
        return layout
    if isinstance(tiler, tuple):
        return _by_mode(logical_divide, layout, tiler)
    tile = _as_layout(tiler)
    return composition(layout, make_layout(tile, complement(tile, coalesce(layout).shape)))


def zipped_divide(layout: Layout, tiler: Tiler) -> Layout:
    """`logical_divide`, gathered into two modes: ((tile rows, tile columns), (tiles down, tiles across)).

    >>> zipped_divide(Layout((4, 8), (8, 1)), (2, 4))
    ((2,4),(2,2)):((8,1),(16,4))
    """
    return _gathered(logical_divide(layout, tiler), tiler)


def _gathered(divided: Layout, tiler: Tiler) -> Layout:
    if not isinstance(tiler, tuple):
        if rank(divided) != 2:
            problem = f"None leaves the mode {divided} undivided, so it has no tile to gather."
            raise LayoutError(f"{problem} Give its size to put all of it in the tile, or 1 to put none.")
        return divided
    tiles, rests = zip(*map(_gathered, divided, tiler), strict=True)
    return make_layout(make_layout(*tiles), make_layout(*rests, *list(divided)[len(tiler) :]))


def tiled_divide(layout: Layout, tiler: Tiler) -> Layout:
    """`zipped_divide`, with its second mode unpacked: (tile, tiles down, tiles across).

    >>> tiled_divide(Layout((4, 8), (8, 1)), (2, 4))
    ((2,4),2,2):((8,1),16,4)
    """
    return unpacked(*zipped_divide(layout, tiler))


def unpacked(first: Layout, rest: Layout) -> Layout:
    """(first, (a, b)) as (first, a, b)."""
    return make_layout(first, *rest) if rank(rest) > 1 else make_layout(first, rest)


def logical_product(block: Layout, tiler: Tiler) -> Layout:
    """Repeats `block` in the arrangement that `tiler` gives: (place in a block, which block).

    >>> logical_product(Layout(2, 2), 4)
    (2,(2,2)):(2,(1,4))
    """
    require_layouts("logical_product", block)
    if tiler is None:
        return block
    if isinstance(tiler, tuple):
        return _by_mode(logical_product, block, tiler)
    repeats = _as_layout(tiler)
    return make_layout(block, composition(complement(block, size(block) * cosize(repeats)), repeats))


def blocked_product(block: Layout, repeats: Layout) -> Layout:
    """Copies of `block` laid side by side, each in one piece.

    >>> blocked_product(Layout((2, 2)), Layout((2, 3)))
    ((2,2),(2,3)):((1,4),(2,8))
    """
    require_layouts("blocked_product", block, repeats)
    return zip_modes(_padded_product(block, repeats))


def raked_product(block: Layout, repeats: Layout) -> Layout:
    """Copies of `block` interleaved, so that the copies of each of its elements lie together.

    >>> raked_product(Layout((2, 2)), Layout((2, 3)))
    ((2,2),(3,2)):((4,1),(8,2))
    """
    require_layouts("raked_product", block, repeats)
    inside, across = _padded_product(block, repeats)
    return zip_modes(make_layout(across, inside))


def _padded_product(*pair: Layout) -> Layout:
    """The logical product, after the one with fewer modes has been given more of size 1."""
    modes = max(map(rank, pair))
    block, repeats = (make_layout(*layout, *[Layout(1)] * (modes - rank(layout))) for layout in pair)
    return logical_product(block, repeats)


def zip_modes(layout: Layout) -> Layout:
    """CuTe's `zip`: the modes ((a, b), (x, y)) become ((a, x), (b, y)).

    >>> zip_modes(Layout(((2, 3), (4, 5))))
    ((2,4),(3,5)):((1,6),(2,24))
    """
    require_layouts("zip_modes", layout)
    if len(set(map(rank, layout))) > 1:
        raise LayoutError(f"Cannot zip {layout}: its modes must all have the same number of parts.")
    return make_layout(*(make_layout(*parts) for parts in zip(*layout, strict=True)))


def _by_mode(operation: Callable[[Layout, Any], Layout], layout: Layout, parts: Any) -> Layout:
    """Applies an operation to each mode with its own part. Modes beyond the last part are kept."""
    if not isinstance(parts, tuple) or not parts:
        raise LayoutError(f"Expected a tuple with a part for each mode, not {parts}.")
    if len(parts) > rank(layout):
        given = f"{shapes.text(parts)} has {len(parts)} parts, one for each mode"
        raise LayoutError(f"{given}, but {layout} has only {shapes.counted(rank(layout), 'mode')}.")
    return make_layout(*map(operation, layout, parts), *list(layout)[len(parts) :])


def _as_layout(tiler: Any) -> Layout:
    return tiler if isinstance(tiler, Layout) else Layout(checked(tiler, "tiler", least=1))


def _by_stride(layout: Layout) -> list[tuple[int, int, int]]:
    """Each mode's size, its stride and the step that it makes in the index, smallest stride first."""
    flat = coalesce(layout)
    modes = zip(leaves(flat.shape), leaves(flat.stride), leaves(shapes.column_major(flat.shape)), strict=True)
    return sorted(modes, key=lambda mode: mode[1])

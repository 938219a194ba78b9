"""Draws a layout, a swizzle, a copy, a product or a tile format: picks the view, and checks options."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from warpwise.diagnostics.errors import BadOption
from warpwise.layout import CopyAtom, Layout, Swizzle, SwizzledLayout, TiledCopy
from warpwise.ptx.fragments import Product
from warpwise.ptx.tiles import TileFormat
from warpwise.viz.notebook import repr_png
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.page import Page
from warpwise.viz.views import operand_grids, tile_grids
from warpwise.viz.views.layouts import copies, offsets


class View(NamedTuple):
    draw: Callable[..., None]
    options: tuple[str, ...]  # besides `cell` and `labels`, which all take


def _shared_out(draw: Callable[..., None], views: list[str], *options: str) -> dict[str, View]:
    return {view: View(partial(draw, view=view), (*options, "thread")) for view in views}


_OFFSETS = View(offsets.draw_offsets, ("gives",))
_BANKS = View(offsets.draw_layout_banks, ("dtype", "banks"))
VIEWS: dict[type, dict[str, View]] = {
    Layout: {
        "offsets": _OFFSETS,
        **_shared_out(copies.draw_layout_tv, ["owners", "threads"], "tiler", "over"),
        "tiles": View(offsets.draw_tiles, ("tiler",)),
        "banks": _BANKS,
    },
    SwizzledLayout: {"banks": _BANKS, "offsets": _OFFSETS},
    Swizzle: {"banks": View(offsets.draw_swizzle, _BANKS.options)},
    TiledCopy: _shared_out(copies.draw_copy, ["owners", "sides", "threads"], "over"),
    CopyAtom: _shared_out(copies.draw_atom, ["sides", "threads"]),
    Product: {"fragments": View(operand_grids.draw_product, ("thread",))},
    TileFormat: {"tiles": View(tile_grids.draw_format, ())},
}
"""The default is the first view that takes all the options that were given."""


def draw_layout(subject: Any, view: str | None = None, **options: Any) -> Drawing:
    kind = type(subject).__name__
    views = next((views for known, views in VIEWS.items() if isinstance(subject, known)), None)
    if views is None:
        raise BadOption(f"there is no picture of a {kind}")
    options = {name: value for name, value in options.items() if value is not None}
    given = set(options) - {"cell", "labels"}
    if view is None:
        view = max(views, key=lambda name: len(given.intersection(views[name].options)))
    if not isinstance(view, str) or view not in views:
        names = [*views, "playground"] if isinstance(subject, TiledCopy) else list(views)
        raise BadOption(f"a {kind} has no view {view!r}: its views are {', '.join(names)}")
    draw, taken = views[view]
    if unknown := given - set(taken):
        known = ", ".join([*taken, "cell", "labels"])
        raise BadOption(f"the {view} view of a {kind} has no option {min(unknown)!r}: it takes {known}")
    if "tiler" in taken and "tiler" not in given:
        raise BadOption(f"the {view} view needs the shape of a tile, such as tiler=(4, 32)")
    page = Page()
    page.labels = options.pop("labels", None)
    draw(page, subject, **options)
    return page.finish()


def thumbnail(subject: Any) -> tuple[bytes, dict[str, Any]] | None:
    """The PNG, and its metadata, with which a notebook displays a small value."""
    try:
        return repr_png(draw_layout(subject))
    except BadOption:
        return None

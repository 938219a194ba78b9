"""Hands a drawing to the user, as a figure that a notebook displays."""

from typing import TYPE_CHECKING, Any

from warpwise.diagnostics.terminal import cell_number
from warpwise.viz import theme
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.page import WIDTH

if TYPE_CHECKING:
    from warpwise.viz.painter.figure import Picture


def rendered(drawing: Drawing) -> "Picture":
    from warpwise.viz.painter.figure import picture_of  # only now, so that views need no matplotlib

    return picture_of(drawing)


def displayed(drawing: Drawing, by_controls: bool = False) -> "Picture":
    """The figure, which appears in a notebook unless controls have shown it already."""
    picture = rendered(drawing)
    if by_controls:
        picture.shown_in = cell_number()
    picture._ipython_display_()
    return picture


def png_of(drawing: Drawing) -> tuple[bytes, dict[str, Any]]:
    """What `_repr_png_` returns. A notebook is about to display that, so the style sheet is sent ahead."""
    theme.display_style_sheet()
    return rendered(drawing).png(), metadata_of(drawing)


def metadata_of(drawing: Drawing) -> dict[str, Any]:
    """What a notebook needs to display its PNG."""
    return {"width": WIDTH, "alt": drawing.description}

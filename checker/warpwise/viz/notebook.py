"""Hands a drawing to the user: as a figure that a notebook displays, or as it is to the web book's page."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, cast

from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.terminal import cell_number, notebook_shell
from warpwise.viz import theme
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.page import WIDTH

if TYPE_CHECKING:
    from warpwise.viz.painter.figure import Picture

FOR_THE_PAGE = "application/vnd.warpwise"  # the form of an output that the web book is to render itself


def in_web_book() -> bool:
    """There a cell runs in IPython too, but matplotlib is missing."""
    return FOR_THE_PAGE in getattr(notebook_shell(), "forms", ())


def send_to_the_page(thing: object) -> None:
    notebook_shell().display_pub.publish({FOR_THE_PAGE: thing})


@dataclass(repr=False)
class PagePicture:
    """What `show` returns in the web book, in place of a matplotlib figure."""

    drawing: Drawing
    shown_in: int | None = None

    def savefig(self, *arguments: Any, **options: Any) -> NoReturn:
        raise CourseError("a browser has no matplotlib: right-click the picture to save it")

    def _ipython_display_(self) -> None:
        if self.shown_in != cell_number():
            self.shown_in = cell_number()
            send_to_the_page(self.drawing)


def rendered(drawing: Drawing) -> "Picture":
    from warpwise.viz.painter.figure import picture_of  # only now, so that views need no matplotlib

    return picture_of(drawing)


def displayed(drawing: Drawing, by_controls: bool = False) -> "Picture":
    """The figure, which appears in a notebook unless controls have shown it already."""
    picture = cast("Picture", PagePicture(drawing)) if in_web_book() else rendered(drawing)
    if by_controls:
        picture.shown_in = cell_number()
    picture._ipython_display_()
    return picture


def repr_png(drawing: Drawing) -> tuple[bytes, dict[str, Any]] | None:
    """What `_repr_png_` returns. A notebook is about to display that, so the style sheet is sent ahead."""
    if in_web_book():
        send_to_the_page(drawing)
        return None
    theme.display_style_sheet()
    return rendered(drawing).png(), metadata_of(drawing)


def metadata_of(drawing: Drawing) -> dict[str, Any]:
    """What a notebook needs to display its PNG."""
    return {"width": WIDTH, "alt": drawing.description}

"""The page that a view paints on. It records shapes, and grows downward as it is filled."""

import re
import textwrap
from collections import defaultdict
from dataclasses import replace
from typing import Any

from warpwise.diagnostics.terminal import printable
from warpwise.viz.painter import drawing
from warpwise.viz.painter.drawing import Colour, Drawing, Font, Point
from warpwise.viz.painter.palette import ALARM, FAINT, INK, MUTED
from warpwise.viz.painter.text import BOLD_CHAR_WIDTH, CHAR_WIDTH

WIDTH = 1000
SCREEN_HEIGHT = 647  # the most that JupyterLab shows of a picture at once, in a window of 1366×768
MARGIN = 16
RIGHT = WIDTH - MARGIN
ROOM = RIGHT - MARGIN


class Page:
    def __init__(self, title: str = "", subtitle: str = "", quick: bool = False) -> None:
        self.quick = quick  # for a page that controls redraw
        self.shapes: list[drawing.Shape] = []
        self._stamps: dict[tuple[str, float, Colour], list[Point]] = defaultdict(list)
        self.y: float = MARGIN  # the top of the part that is still empty
        self.right: float = RIGHT  # moves only for grids that cannot fit
        self.tallest = 2400  # the most height that a set of grids may take in order to have labels
        self.labels: bool | None = None  # insists on labels in cells, or forbids them
        self.labels_left_out = self.labels_shared = False
        self.begin(title, subtitle)

    def begin(self, title: str, subtitle: str, answer: str = "") -> None:
        self.description = quoted(f"{title}: {subtitle}")
        self.paragraph(title, 12.5, font="bold")
        self.paragraph(subtitle, 9.5, MUTED)
        self.paragraph(answer, 10)

    def box(self, x: float, y: float, wide: float, tall: float, fill: Colour, edge: Colour = FAINT) -> None:
        self.shapes.append(drawing.Box(_corners(x, y, wide, tall), fill, edge))

    def frame(self, x: float, y: float, wide: float, tall: float, colour: Colour, thickness: float) -> None:
        corners = _corners(x, y, wide, tall)
        # Going over the first side again joins the last corner like the others.
        self.line([*corners, *corners[:2]], colour, thickness)

    def line(self, points: list[Point], colour: Colour, thickness: float = 1) -> None:
        self.shapes.append(drawing.Line(tuple(points), colour, thickness))

    def arrow(self, start: Point, end: Point, colour: Colour, bend: float = 0, **style: Any) -> None:
        self.shapes.append(drawing.Arrow(start, end, colour, bend, **style))

    def text(self, x: float, y: float, text: str, *style: Any, **named: Any) -> None:
        """The other arguments are those of a `Text`: size, colour, align, font, hanging and upward."""
        if text.strip():
            shape = drawing.Text(x, y, printable(text), *style, **named)
            self.shapes.append(shape if shape.font == "code" else replace(shape, text=quoted(shape.text)))

    def stamp(self, x: float, y: float, text: str, size: float, colour: Colour) -> None:
        """A centred label that costs next to nothing if the page has it already."""
        self._stamps[text, size, colour].append((x, y))

    def paragraph(self, text: str, size: float = 9.5, colour: Colour = INK, font: Font = "plain") -> None:
        """Text across the page, below what is there."""
        # Prose is narrower than the average, because of its spaces.
        char_width = BOLD_CHAR_WIDTH if font == "bold" else 0.92 * CHAR_WIDTH
        for line in textwrap.wrap(
            text if font == "code" else quoted(text), int(ROOM / (size * char_width)), max_lines=6
        ):
            self.text(MARGIN, self.y, line, size, colour, "left", font, hanging=True)
            self.y += size * 1.9

    def heading(self, text: str, remark: str = "", alarming: bool = False) -> None:
        self.y += 10
        self.paragraph(text, 10, ALARM if alarming else INK, "bold")
        self.paragraph(remark, 9, MUTED)

    def finish(self) -> Drawing:
        shapes = sorted(self.shapes, key=lambda shape: drawing.LAYERS.index(type(shape)))
        shapes += [drawing.Stamp(*label, tuple(at)) for label, at in self._stamps.items() if label[0].strip()]
        return Drawing(self.right + MARGIN, self.y + MARGIN, tuple(shapes), self.description, self.quick)


def quoted(text: str) -> str:
    """Turns `code` into ‘code’, since a line has one font."""
    return re.sub("`(.*?)`", r"‘\1’", text)


def _corners(x: float, y: float, wide: float, tall: float) -> tuple[Point, ...]:
    return (x, y), (x + wide, y), (x + wide, y + tall), (x, y + tall)

"""The visual language of the diagrams: each part of a card has one colour, and time runs to the right."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from warpwise.diagnostics.errors import BadOption
from warpwise.viz.painter.drawing import Colour, Point
from warpwise.viz.painter.legend import swatches
from warpwise.viz.painter.page import MARGIN, RIGHT, Page
from warpwise.viz.painter.palette import FAINT, INK, MUTED
from warpwise.viz.painter.text import text_width

# Memories are cool colours, and what does work is warm.
GLOBAL: Colour = (0.62, 0.74, 0.92)
CACHE: Colour = (0.8, 0.76, 0.94)
SHARED: Colour = (0.62, 0.86, 0.82)
REGISTERS: Colour = (0.82, 0.93, 0.68)
CORES: Colour = (1.0, 0.8, 0.5)  # and their arithmetic
TENSOR_CORES: Colour = (0.98, 0.64, 0.54)
COPY_ENGINE: Colour = (0.96, 0.74, 0.88)  # and the asynchronous copies
CONTROL: Colour = (1.0, 0.94, 0.62)  # schedulers and barriers
CHIP: Colour = (0.96, 0.96, 0.97)  # behind the parts of a card, an SM or a host
WAITING: Colour = (0.88, 0.88, 0.9)

_TITLE, _SMALL = 9.5, 8.5
_LEADING = 15


class Rect(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def at(self, across: float, down: float) -> Point:
        """The point so far over it, in shares of its size: `at(0.5, 1)` is the middle of its lower edge."""
        return self.left + across * self.width, self.top + down * self.height

    def inset(self, margin: float, top: float | None = None) -> "Rect":
        top = margin if top is None else top
        return Rect(self.left + margin, self.top + top, self.width - 2 * margin, self.height - top - margin)

    def columns(self, count: int, gap: float = 0) -> list["Rect"]:
        width = (self.width - gap * (count - 1)) / count
        return [Rect(self.left + n * (width + gap), self.top, width, self.height) for n in range(count)]

    def rows(self, count: int, gap: float = 0) -> list["Rect"]:
        height = (self.height - gap * (count - 1)) / count
        return [Rect(self.left, self.top + n * (height + gap), self.width, height) for n in range(count)]


def part(page: Page, rect: Rect, colour: Colour, title: str = "", *details: str) -> None:
    """A box, with its title in bold and a line for each detail, in the middle."""
    page.box(*rect, colour, MUTED)
    x, y = rect.at(0.5, 0.5)
    y -= _LEADING * (len(details) + bool(title) - 1) / 2
    page.text(x, y, title, _TITLE, font="bold")
    for line, detail in enumerate(details, bool(title)):
        page.text(x, y + line * _LEADING, detail, _SMALL)


def enclosure(page: Page, rect: Rect, title: str, colour: Colour | None = CHIP) -> Rect:
    """A box that holds other parts, with its title in the corner. Returns the room that is left in it.

    Images lie behind boxes, so one that holds an image can have no colour.
    """
    if colour:
        page.box(*rect, colour, MUTED)
    else:
        page.frame(*rect, MUTED, 0.6)
    page.text(rect.left + 8, rect.top + 14, title, _TITLE, align="left", font="bold")
    return rect.inset(8, top=28)


def strip(
    page: Page, rect: Rect, fills: Sequence[Colour], labels: Sequence[object] = (), size: float = _SMALL
) -> list[Rect]:
    """A row of equal cells. Returns where each is."""
    cells = rect.columns(len(fills))
    for cell, fill in zip(cells, fills, strict=True):
        page.box(*cell, fill, FAINT)
    for cell, label in zip(cells, labels, strict=False):
        page.text(*cell.at(0.5, 0.5), str(label), size)
    return cells


def link(page: Page, start: Point, end: Point, *lines: str, both_ways: bool = False) -> None:
    """An arrow along which data moves. Its words go above a level one, and to the right of any other."""
    middle = (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
    for tail, head in [(middle, start), (middle, end)] if both_ways else [(start, end)]:
        page.arrow(tail, head, INK, thickness=1.4)
    for number, line in enumerate(lines):
        if start[1] == end[1]:
            page.text(middle[0], middle[1] - _LEADING * (len(lines) - number) + 3, line, _SMALL)
        else:
            y = middle[1] + _LEADING * (number - (len(lines) - 1) / 2)
            page.text(middle[0] + 10, y, line, _SMALL, align="left")


def caption(page: Page, rect: Rect, text: str) -> None:
    """The name of a row, to its left."""
    page.text(rect.left - 8, rect.at(0, 0.5)[1], text, _SMALL, align="right")


@dataclass(frozen=True)
class Timeline:
    """Rows of bars, one below another, on which the times from 0 to `end` span the page."""

    page: Page
    end: float
    left: float = 130
    row_height: float = 20

    def x(self, time: float) -> float:
        return self.left + (RIGHT - self.left) * min(time, self.end) / self.end

    def row(self, name: str, bars: Sequence[tuple[float, float, Colour, str]]) -> list[Rect]:
        """Each bar is its start, its stop, its colour, and a label that is written if it fits."""
        page, rects = self.page, []
        caption(page, Rect(self.left, page.y, 0, self.row_height), name)
        for start, stop, colour, label in bars:
            rect = Rect(self.x(start), page.y, self.x(stop) - self.x(start), self.row_height)
            rects.append(rect)
            if rect.width:
                page.box(*rect, colour, MUTED if colour != WAITING else FAINT)
            if text_width(label, 8) + 4 < rect.width:
                page.text(*rect.at(0.5, 0.5), label, 8)
        page.y += self.row_height + 3
        return rects

    def axis(self, label: str = "time") -> None:
        y = self.page.y + 6
        self.page.arrow((self.left, y), (RIGHT, y), MUTED)
        self.page.text(RIGHT, y + 12, label, _SMALL, MUTED, "right")
        self.page.y += 22


def key(page: Page, colours: dict[str, Colour], remark: str = "") -> None:
    """Ends a diagram, below `page.y`."""
    page.y += 12
    if colours:
        swatches(page, MARGIN, colours)
    page.paragraph(remark, _SMALL, MUTED)


def require(name: str, value: Any, allowed: Collection) -> None:
    """For a diagram's option, which a student is invited to change."""
    if not any(type(value) is type(each) and value == each for each in allowed):
        if isinstance(allowed, range) and allowed.step == 1:
            wanted = f"a whole number from {allowed[0]:,} to {allowed[-1]:,}"
        elif isinstance(allowed, range):
            wanted = f"a multiple of {allowed.step:,} from {allowed[0]:,} to {allowed[-1]:,}"
        else:
            wanted = f"one of {', '.join(map(repr, allowed))}"
        raise BadOption(f"`{name}` must be {wanted}, not {repr(value)[:60]}")

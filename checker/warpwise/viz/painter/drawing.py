"""A finished picture as plain data, which any backend can render.

Positions are in pixels from the top left. The size of text and the thickness of a line are in points.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

PIXELS_PER_INCH = 100
PIXELS_PER_POINT = PIXELS_PER_INCH / 72

Point = tuple[float, float]
Colour = tuple[float, float, float]  # red, green and blue, each from 0 to 1
Pen = tuple[Colour, float]  # the colour and the thickness of a line
Font = Literal["plain", "bold", "code"]
Align = Literal["left", "centre", "right"]


@dataclass(frozen=True, eq=False)
class Image:
    """Coloured cells. `xs` and `ys` are their edges, and `colours` is indexed by row and column."""

    xs: np.ndarray
    ys: np.ndarray
    colours: np.ndarray
    bitmap: bool  # a pixel for each cell, which is smaller than a rectangle for each, but has rough edges


@dataclass(frozen=True)
class Box:
    corners: tuple[Point, ...]
    fill: Colour
    edge: Colour
    EDGE: ClassVar = 0.6  # the thickness of its edge


@dataclass(frozen=True)
class Line:
    points: tuple[Point, ...]
    colour: Colour
    thickness: float


@dataclass(frozen=True)
class Arrow:
    start: Point
    end: Point
    colour: Colour
    bend: float  # how far the curve's control point is to the right of a straight arrow, over its length
    thickness: float = 1.2
    dashed: bool = False
    opacity: float = 1


@dataclass(frozen=True)
class Text:
    x: float
    y: float
    text: str
    size: float = 9
    colour: Colour = (0.1, 0.1, 0.13)
    align: Align = "centre"
    font: Font = "plain"
    hanging: bool = False  # `y` is the top of the text, not its middle
    upward: bool = False  # turned to read from the bottom to the top


@dataclass(frozen=True)
class Stamp:
    """A short label, and all the places that have it. A grid can have thousands of those."""

    text: str
    size: float
    colour: Colour
    centres: tuple[Point, ...]


Shape = Image | Box | Line | Arrow | Text | Stamp
LAYERS = (Image, Box, Line, Arrow, Text, Stamp)  # from the back to the front


@dataclass(frozen=True)
class Drawing:
    """Its colours are light, on opaque white. In a dark page, `viz/theme.py` turns them over."""

    width: float
    height: float
    shapes: tuple[Shape, ...]  # in the order in which to paint them
    description: str  # the alternative text
    quick: bool = False  # a backend should put speed before fine typesetting

    def each(self, kind: type) -> list:
        return [shape for shape in self.shapes if isinstance(shape, kind)]

"""Routes the arrows of the flow picture so that they cross no label.

An arrow slants only in the empty space between two bands of arrays. Inside a matrix it keeps to the line
between two cells, and it goes round the arrays of any band that it skips. Here a point is (side, along):
that is (x, y) if the stages run down the page, and (y, x) if they run across it.
"""

import itertools
import math
from collections import Counter

import numpy as np

from warpwise.analysis.flow import Edge, Panel
from warpwise.viz.painter.drawing import Colour, Point
from warpwise.viz.painter.page import RIGHT, Page
from warpwise.viz.views.runs.arrangement import LEFT, Arrangement
from warpwise.viz.views.runs.panels import PlacedPanel

_LOOP = 13  # how far an arrow hangs past a band, if both of its ends are in it
_CLEARANCE, _PITCH = 4, 2.5
_DASH, _DASH_PERIOD = 7, 11

Span = tuple[float, float]


class Router:
    def __init__(self, arrangement: Arrangement) -> None:
        self._across, self._bands, self._placed = arrangement.across, arrangement.bands, arrangement.placed
        self._band_of = {each.panel: number for number, band in enumerate(self._bands) for each in band}
        self._passing: Counter[tuple[int, float]] = Counter()  # the arrows that go round each array's side

    def make_way(self, edges: list[Edge]) -> None:
        """Slides a narrow band sideways, if that lets the arrows that skip it run straight."""
        for number, band in enumerate([] if self._across else self._bands):
            lines = [self._straight(each) for each in edges if number in self._skipped(each)]
            least, most = LEFT - band[0].x, RIGHT - band[-1].x - band[-1].width
            shifts = sorted(range(math.ceil(least), math.floor(most) + 1, 8), key=abs)
            for shift in [0, *shifts]:
                if not any(self._is_in_the_way(number, *line, shift, margin=16) for line in lines):
                    for each in band:
                        each.x += shift
                    break

    def goes_round(self, edge: Edge) -> bool:
        return any(self._is_in_the_way(band, *self._straight(edge)) for band in self._skipped(edge))

    def route(self, edge: Edge) -> list[Point]:
        """The corners of its arrow, on the page."""
        first, last = self._band_of[edge.source[0]], self._band_of[edge.target[0]]
        if first > last:
            return self.route(edge._replace(source=edge.target, target=edge.source))[::-1]
        start, end = self._port(*edge.source, far=True), self._port(*edge.target, far=first == last)
        if first == last:
            source = self._placed[edge.source[0]]
            if source.is_strip and not self._across:
                # Beside the arrows that leave these cells for the next stage
                start, end = (start[0] - 14, start[1]), (end[0] - 8, end[1])
            elif start[0] == end[0]:  # It would go back the way it came.
                start = self._turned(*(source.corner_of(edge.source[1]) or (0, 0)))[0], start[1]
            beyond = self._extent(first)[1] + _LOOP
            between = [(start[0], beyond), (end[0], beyond)]
        else:
            leaves, arrives = self._straight(edge)
            detour = self._detour(self._skipped(edge), leaves, arrives) if self.goes_round(edge) else []
            between = [leaves, *detour, arrives]
        return [self._turned(*point) for point in _corners([start, *between, end])]

    def _turned(self, x: float, y: float) -> Point:
        return (y, x) if self._across else (x, y)

    def _port(self, panel: Panel, cell: int, far: bool) -> Point:
        """Where an arrow meets a cell: on its far edge, which faces the next stage, or on its near one."""
        at = self._placed[panel]
        side, along = self._turned(*(at.corner_of(cell) or (0, 0)))
        breadth, length = self._turned(at.cell_width, at.cell_height)
        row, column = at.spot(*divmod(cell, at.columns)) or (0, 0)
        depth = self._turned(column, row)[1]
        last = self._turned(len(at.columns_shown), len(at.rows_shown))[1] - 1
        if not at.labelled:
            offset = breadth / 2
        elif depth != (last if far else 0):
            offset = breadth  # Other cells are in the way.
        else:  # past the index
            offset = min(breadth / 2 + 8 if self._across else max(0.55 * breadth, 19), breadth - 3)
        return side + offset, along + length if far else along

    def _spans(self, placed: PlacedPanel) -> tuple[Span, Span]:
        xs, ys = (placed.x, placed.x + placed.width), (placed.y, placed.y + placed.height)
        return (ys, xs) if self._across else (xs, ys)

    def _extent(self, band: int) -> Span:
        starts, stops = zip(*(self._spans(each)[1] for each in self._bands[band]), strict=True)
        return min(starts), max(stops)

    def _skipped(self, edge: Edge) -> range:
        return range(self._band_of[edge.source[0]] + 1, self._band_of[edge.target[0]])

    def _straight(self, edge: Edge) -> tuple[Point, Point]:
        """From where the arrow leaves its source's band to where it enters its target's."""
        start, end = self._port(*edge.source, far=True), self._port(*edge.target, far=False)
        first, last = self._band_of[edge.source[0]], self._band_of[edge.target[0]]
        return (start[0], self._extent(first)[1]), (end[0], self._extent(last)[0])

    def _is_in_the_way(self, band: int, start: Point, end: Point, shift: float = 0, margin: int = 3) -> bool:
        low, high = sorted(_side_at(along, start, end) - shift for along in self._extent(band))
        sides = (self._spans(each)[0] for each in self._bands[band])
        return any(low < stop + margin and high > begin - margin for begin, stop in sides)

    def _detour(self, skipped: range, start: Point, end: Point) -> list[Point]:
        points = []
        for band in skipped:
            near, far = self._extent(band)
            side = self._free_side(band, _side_at((near + far) / 2, start, end))
            points += [(side, near), (side, far)]
        return points

    def _free_side(self, band: int, wanted: float) -> float:
        """The nearest place at which an arrow can pass through a band."""
        for begin, stop in (self._spans(each)[0] for each in self._bands[band]):
            if begin - _CLEARANCE < wanted < stop + _CLEARANCE:
                # Above the arrays of a column is its title.
                goes_before = wanted - begin < stop - wanted and not self._across
                edge, outward = (begin, -1) if goes_before else (stop, 1)
                self._passing[band, edge] += 1
                return edge + outward * (_CLEARANCE + _PITCH * ((self._passing[band, edge] - 1) % 3))
        return wanted


def _side_at(along: float, start: Point, end: Point) -> float:
    return start[0] + (end[0] - start[0]) * (along - start[1]) / (end[1] - start[1])


def _corners(points: list[Point]) -> list[Point]:
    """Without the points that lie on a straight stretch."""
    kept = [points[0]]
    for (x, y), (next_x, next_y) in itertools.pairwise(points[1:]):
        last_x, last_y = kept[-1]
        if abs((x - last_x) * (next_y - y) - (y - last_y) * (next_x - x)) > 1e-6:
            kept.append((x, y))
    return [*kept, points[-1]]


def draw_wire(page: Page, points: list[Point], colour: Colour, dashed: bool = False) -> None:
    thickness = 2 if dashed else 1.2
    if dashed:
        for start, end in itertools.pairwise(map(np.array, points[:-1])):
            length = math.dist(start, end)
            for at in range(0, math.ceil(length), _DASH_PERIOD):
                ends = (start + (end - start) * min(each, length) / length for each in (at, at + _DASH))
                page.line([(x, y) for x, y in ends], colour, thickness)
    elif len(points) > 2:
        page.line(points[:-1], colour, thickness)
    page.arrow(points[-2], points[-1], colour, thickness=thickness, dashed=dashed)

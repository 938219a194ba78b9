"""Reads a picture back: its words, its frames and its arrows."""

import itertools
from typing import NamedTuple

import numpy as np
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.patches import FancyArrowPatch

from warpwise.viz.painter.drawing import PIXELS_PER_POINT, Arrow, Drawing, Line, Stamp, Text
from warpwise.viz.painter.figure import Lettering, picture_of
from warpwise.viz.painter.palette import ALARM
from warpwise.viz.painter.text import text_width


class Cells(NamedTuple):
    labels: np.ndarray
    colours: np.ndarray
    marked: np.ndarray


def figure(picture):
    """`show` gives a figure, and a view gives the drawing that one is made from."""
    return picture_of(picture) if isinstance(picture, Drawing) else picture


def texts(picture):
    return [text.get_text() for text in figure(picture).axes[0].texts]


def words(picture):
    return " ".join(texts(picture))


def frames(picture, colour=ALARM, thickness=2.8):
    """The corners of each such frame. The default is the mark on the cell at fault."""
    (lines,) = [each for each in figure(picture).axes[0].collections if isinstance(each, LineCollection)]
    return [
        (points.min(axis=0), points.max(axis=0))
        for points, rgba, width in zip(lines.get_segments(), lines.get_colors(), lines.get_linewidths())
        if np.allclose(rgba[:3], colour) and width == thickness
    ]


def framed(picture, *style):
    """What is written inside each such frame."""
    picture = figure(picture)
    return [
        [
            text.get_text()
            for text in picture.axes[0].texts
            if (low < text.get_position()).all() and (text.get_position() < high).all()
        ]
        for low, high in frames(picture, *style)
    ]


def arrows(picture):
    return [each for each in figure(picture).axes[0].get_children() if isinstance(each, FancyArrowPatch)]


def _labels(drawing):
    """The text of each line of each label, and the left, top, right and bottom of its ink."""
    labels = drawing.each(Text)
    labels += [Text(x, y, each.text, each.size) for each in drawing.each(Stamp) for x, y in each.centres]
    lines, boxes = [], []
    for label in labels:
        rows, em = label.text.split("\n"), label.size * PIXELS_PER_POINT
        first = label.y + 0.45 * em if label.hanging else label.y - 0.6 * em * (len(rows) - 1)
        for number, row in enumerate(rows):
            width, middle = text_width(row, label.size, label.font), first + 1.2 * em * number
            left = label.x - width * {"left": 0, "centre": 0.5, "right": 1}[label.align]
            box = left, middle - 0.42 * em, left + width, middle + 0.42 * em
            if label.upward:
                box = label.x - 0.42 * em, label.y - width / 2, label.x + 0.42 * em, label.y + width / 2
            lines.append(row)
            boxes.append(box)
    return np.array(lines, object), np.reshape(boxes, (-1, 4))


def crossed_labels(drawing):
    """Those that an arrow or a line passes through."""
    lines, boxes = _labels(drawing)
    assert not any(arrow.bend for arrow in drawing.each(Arrow)), "only straight arrows are followed"
    stretches = [(arrow.start, arrow.end) for arrow in drawing.each(Arrow)]
    stretches += [pair for line in drawing.each(Line) for pair in itertools.pairwise(line.points)]
    crossed = np.zeros(len(boxes), bool)
    for start, end in np.reshape(stretches, (-1, 2, 2)):
        # As in Liang and Barsky's clipping: how far along the stretch each side of each box is reached.
        step = np.where(end == start, 1e-12, end - start)
        near, far = (boxes[:, :2] - start) / step, (boxes[:, 2:] - start) / step
        enters, leaves = np.minimum(near, far).max(axis=1), np.maximum(near, far).min(axis=1)
        crossed |= np.maximum(enters, 0) < np.minimum(leaves, 1)
    return lines[crossed].tolist()


def overlapping_labels(drawing):
    lines, boxes = _labels(drawing)
    starts_before_end = (boxes[:, None, :2] < boxes[None, :, 2:]).all(axis=2)
    pairs = np.argwhere(np.triu(starts_before_end & starts_before_end.T, 1))
    return [tuple(lines[pair]) for pair in pairs]


def assert_fits(picture):
    """It can be rendered, no text runs off the page, and it is at most a few screens high."""
    picture = figure(picture)
    picture.draw_without_rendering()
    page = picture.bbox.padded(1)
    for text in picture.axes[0].texts:
        box = text.get_window_extent()
        assert page.contains(*box.min) and page.contains(*box.max), text
    assert picture.bbox.height < 3000


def cells(picture):
    """For each grid, in the order drawn: the label and the colour of each cell, and whether it is marked."""
    axes = figure(picture).axes[0]
    (lettering,) = [each for each in axes.get_children() if isinstance(each, Lettering)]
    stamps = sorted((y, x, stamp.text) for stamp in lettering.stamps for x, y in stamp.centres)
    (lines,) = [each for each in axes.collections if isinstance(each, LineCollection)]
    marks = [s for s, rgba in zip(lines.get_segments(), lines.get_colors()) if np.allclose(rgba[:3], ALARM)]
    grids = []
    for mesh in (each for each in axes.collections if isinstance(each, QuadMesh)):
        corners = np.asarray(mesh.get_coordinates())
        xs, ys = corners[0, :, 0], corners[:, 0, 1]
        labels = np.full((len(ys) - 1, len(xs) - 1), "", object)
        for y, x, text in stamps:
            if xs[0] < x < xs[-1] and ys[0] < y < ys[-1]:
                at = np.searchsorted(ys, y) - 1, np.searchsorted(xs, x) - 1
                labels[at] = f"{labels[at]} {text}".strip()
        edges = np.zeros((len(ys), len(xs) - 1), bool)
        for (left, y), (right, other) in (each for each in marks if len(each) == 2):
            if y == other:
                edges |= np.isclose(ys, y)[:, None] & (xs[:-1] > left - 0.1) & (xs[1:] < right + 0.1)
        grids.append(Cells(labels, np.asarray(mesh.get_array()), edges[:-1] & edges[1:]))
    return grids

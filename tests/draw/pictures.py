"""Reads a picture back: its words, its frames and its arrows."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyArrowPatch

from warpwise.draw.palette import ALARM


def texts(picture):
    return [text.get_text() for text in picture.axes[0].texts]


def words(picture):
    return " ".join(texts(picture))


def frames(picture, colour=ALARM, thickness=2.8):
    """The corners of each such frame. The default is the mark on the cell at fault."""
    (lines,) = [each for each in picture.axes[0].collections if isinstance(each, LineCollection)]
    return [
        (points.min(axis=0), points.max(axis=0))
        for points, rgba, width in zip(lines.get_segments(), lines.get_colors(), lines.get_linewidths())
        if np.allclose(rgba[:3], colour) and width == thickness
    ]


def framed(picture, *style):
    """What is written inside each such frame."""
    return [
        [
            text.get_text()
            for text in picture.axes[0].texts
            if (low < text.get_position()).all() and (text.get_position() < high).all()
        ]
        for low, high in frames(picture, *style)
    ]


def arrows(picture):
    return [each for each in picture.axes[0].get_children() if isinstance(each, FancyArrowPatch)]


def assert_fits(picture):
    """It can be rendered, no text runs off the page, and it is at most a few screens high."""
    picture.draw_without_rendering()
    page = picture.bbox.padded(1)
    for text in picture.axes[0].texts:
        box = text.get_window_extent()
        assert page.contains(*box.min) and page.contains(*box.max), text
    assert picture.bbox.height < 3000

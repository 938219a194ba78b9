"""Colours and short labels for threads. A thread has one colour in every picture of a launch."""

import colorsys
import functools
import json
from importlib import resources

import numpy as np

from warpwise.hardware import WARP
from warpwise.sim.geometry import Geometry, block_of, rank, thread_of
from warpwise.viz.painter.drawing import Colour, Text
from warpwise.viz.painter.text import coordinates

INK: Colour = Text.colour  # that of text, unless another is given
MUTED: Colour = (0.4, 0.4, 0.44)
FAINT: Colour = (0.68, 0.68, 0.71)
BLANK: Colour = (1.0, 1.0, 1.0)
IDLE: Colour = (0.93, 0.93, 0.94)
SEVERAL: Colour = (0.7, 0.68, 0.66)
ALARM: Colour = (0.75, 0.0, 0.25)  # always with a thick frame and words, so that nothing rests on seeing red
_TABLEAU_10 = "1f77b4 ff7f0e 2ca02c d62728 9467bd 8c564b e377c2 7f7f7f bcbd22 17becf"  # for charts
SERIES: list[Colour] = [(r / 255, g / 255, b / 255) for r, g, b in map(bytes.fromhex, _TABLEAU_10.split())]

TINY_LAUNCH = 8
_TURN = 0.424  # of the hue, from a thread to the next; 2, 4, 8 and 16 times this are all far from whole
_COLOUR_MAPS = json.loads((resources.files(__package__) / "data" / "colour_maps.json").read_bytes())


def coloured_threads(geometry: Geometry) -> int:
    """How many colours there are: one for each thread of a tiny launch, and otherwise for each of a block."""
    return geometry.threads if geometry.threads <= TINY_LAUNCH else geometry.block_threads


@functools.cache
def ramp(count: int) -> np.ndarray:
    """Up to a warp, hues far apart. Beyond, a ramp that shows the order.

    Neighbours in a tile are a power of two apart, which 3 never divides, so lightness goes round in threes.
    """
    thread = np.arange(count)
    if count <= WARP:
        saturation, value = np.array([(0.44, 0.91), (0.19, 1.0), (0.32, 0.965)])[thread % 3].T
        return np.array(list(map(colorsys.hsv_to_rgb, (0.58 + thread * _TURN) % 1, saturation, value)))
    whiteness = np.array([0.5, 0.84, 0.67])[thread % 3, None] - 0.28 * thread[:, None] / count
    return _sampled("viridis", 0.2 + 0.8 * thread / count) * (1 - whiteness) + whiteness


def bands(count: int) -> np.ndarray:
    """Colours in order, with neighbours that differ in lightness."""
    band = np.arange(count)
    whiteness = (0.62 - 0.2 * band / count + 0.16 * (band % 2))[:, None]
    return _sampled("plasma", 0.05 + 0.9 * band / max(count - 1, 1)) * (1 - whiteness) + whiteness


def shades(fractions: np.ndarray) -> np.ndarray:
    """For numbers from 0 to 1. They are pale enough for dark text, and unlike the threads' colours."""
    return _sampled("blues", 0.03 + 0.55 * fractions)


def glow(fractions: np.ndarray) -> np.ndarray:
    """For numbers from 0 to 1, from dark to bright."""
    return _sampled("plasma", fractions)


def _sampled(colour_map: str, fractions: np.ndarray) -> np.ndarray:
    colours = np.array(_COLOUR_MAPS[colour_map])
    return colours.take((fractions * len(colours)).astype(int), axis=0, mode="clip")


def faded(colours: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """If any cells are marked, the others step back."""
    return np.where(marked[:, None], colours, 0.75 + 0.25 * colours) if marked.any() else colours


def fills(geometry: Geometry, threads: np.ndarray | int) -> np.ndarray:
    count = coloured_threads(geometry)
    return ramp(count)[(block_of(threads) * geometry.block_threads + thread_of(threads)) % count]


def fill(geometry: Geometry, thread: int) -> Colour:
    return tuple(fills(geometry, thread))


def stroke(geometry: Geometry, thread: int) -> Colour:
    """The thread's hue, dark enough for a line."""
    hue, _, _ = colorsys.rgb_to_hsv(*fill(geometry, thread))
    return colorsys.hsv_to_rgb(hue, 0.8, 0.66)


def thread_label(geometry: Geometry, thread: int) -> str:
    return "T" + coordinates(thread_of(thread), geometry.block[: rank(geometry.block)])


def block_label(geometry: Geometry, thread: int) -> str:
    return "B" + coordinates(block_of(thread), geometry.grid[: rank(geometry.grid)])

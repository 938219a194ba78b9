"""Colours and short labels for threads. A thread has one colour in every picture of a launch."""

import functools

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import hsv_to_rgb, rgb_to_hsv

from warpwise.sim.geometry import WARP, Dims, Geometry, block_of, rank, thread_of

Colour = tuple[float, float, float]

INK: Colour = (0.1, 0.1, 0.13)
MUTED: Colour = (0.4, 0.4, 0.44)
FAINT: Colour = (0.68, 0.68, 0.71)
BLANK: Colour = (1.0, 1.0, 1.0)
IDLE: Colour = (0.93, 0.93, 0.94)
SEVERAL: Colour = (0.7, 0.68, 0.66)
ALARM: Colour = (0.75, 0.0, 0.25)
"""Always with a thick frame and words, so that nothing rests on seeing red."""

TINY_LAUNCH = 8
_GOLDEN_TURN = 0.381966


def coloured_threads(geometry: Geometry) -> int:
    """How many colours there are: one for each thread of a tiny launch, and otherwise for each of a block."""
    return geometry.threads if geometry.threads <= TINY_LAUNCH else geometry.block_threads


@functools.cache
def ramp(count: int) -> np.ndarray:
    """Up to a warp, hues far apart. Beyond, a ramp that shows the order. Neighbours differ in lightness."""
    thread = np.arange(count)
    if count <= WARP:
        hue = (0.58 + thread * _GOLDEN_TURN) % 1
        return hsv_to_rgb(np.stack([hue, 0.42 - 0.17 * (thread % 2), 0.93 + 0.07 * (thread % 2)], axis=1))
    whiteness = 0.6 - 0.3 * thread[:, None] / count + 0.16 * (thread[:, None] % 2)
    return colormaps["viridis"](0.08 + 0.92 * thread / count)[:, :3] * (1 - whiteness) + whiteness


def fills(geometry: Geometry, threads: np.ndarray | int) -> np.ndarray:
    count = coloured_threads(geometry)
    return ramp(count)[(block_of(threads) * geometry.block_threads + thread_of(threads)) % count]


def fill(geometry: Geometry, thread: int) -> Colour:
    red, green, blue = fills(geometry, thread)
    return red, green, blue


def stroke(geometry: Geometry, thread: int) -> Colour:
    """The thread's hue, dark enough for a line."""
    red, green, blue = hsv_to_rgb([rgb_to_hsv(fills(geometry, thread))[0], 0.8, 0.66])
    return red, green, blue


def thread_label(geometry: Geometry, thread: int) -> str:
    return "T" + _place(thread_of(thread), geometry.block)


def block_label(geometry: Geometry, thread: int) -> str:
    return "B" + _place(block_of(thread), geometry.grid)


def _place(number: int, dims: Dims) -> str:
    return ",".join(map(str, np.unravel_index(number, dims[: rank(dims)], order="F")))

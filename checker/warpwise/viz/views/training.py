"""A network trained on points in a plane: its loss at each step, and the classes that it gives."""

from collections.abc import Callable

import numpy as np

from warpwise.diagnostics.errors import BadOption
from warpwise.viz.painter.drawing import Drawing, Image
from warpwise.viz.painter.machine import Rect, key
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import FAINT, INK, MUTED, SERIES

_COLOURS = np.array([SERIES[number] for number in (0, 1, 4, 9, 5, 6, 7, 8)])  # with no red and no green
_SIDE, _PLACES = 380, 190  # of the map, in pixels and in the places that are classified


def draw_training(
    losses: np.ndarray, points: np.ndarray, labels: np.ndarray, scores: Callable[[np.ndarray], np.ndarray]
) -> Drawing:
    if not len(losses) or points.shape != (len(labels), 2) or not 0 <= labels.min() <= labels.max() < 8:
        raise BadOption("this draws at least one loss, and points in a plane with labels from 0 to 7")
    right = int((scores(points).argmax(axis=-1) == labels).sum())
    page = Page(
        f"After {len(losses):,} steps, {right} of the {len(labels)} points are in the right class",
        f"The loss went from {losses[0]:.3g} to {losses[-1]:.3g}.",
    )
    _curve(page, Rect(60, page.y + 30, 480, _SIDE), losses)
    _map(page, Rect(600, page.y + 30, _SIDE, _SIDE), points, labels, scores)
    page.y += _SIDE + 55
    classes = {f"class {label}": tuple(_COLOURS[label]) for label in np.unique(labels)}
    key(page, classes, "Each point shows its true class. The ground has the colour of the network's guess.")
    return page.finish()


def _curve(page: Page, rect: Rect, losses: np.ndarray) -> None:
    page.text(rect.left, rect.top - 12, "The loss", 9.5, align="left", font="bold")
    page.frame(*rect, FAINT, 0.8)
    (steps,) = np.isfinite(losses).nonzero()  # too high a rate ends in infinities
    most, last = float(losses[steps].max(initial=0)) or 1, len(losses)
    if len(steps):
        page.line([rect.at(step / last, 1 - losses[step] / most) for step in steps], SERIES[0], 1.5)
    for share in 0, 0.5, 1:
        page.text(rect.left - 6, rect.at(0, 1 - share)[1], f"{share * most:.2g}", 8.5, MUTED, "right")
        page.text(rect.at(share, 0)[0], rect.bottom + 12, f"step {round(share * last)}", 8.5, MUTED)


def _map(
    page: Page, rect: Rect, points: np.ndarray, labels: np.ndarray, scores: Callable[[np.ndarray], np.ndarray]
) -> None:
    page.text(
        rect.left, rect.top - 12, "The class that it gives to each place", 9.5, align="left", font="bold"
    )
    reach = 1.1 * float(np.abs(points).max()) or 1
    axis = np.linspace(-reach, reach, _PLACES)
    guesses = scores(np.stack(np.meshgrid(axis, axis[::-1]), axis=-1)).argmax(axis=-1)
    edges = np.linspace(0, _SIDE, _PLACES + 1)
    pale = 0.7 + 0.3 * _COLOURS[guesses % len(_COLOURS)]
    page.shapes.append(Image(rect.left + edges, rect.top + edges, pale, bitmap=True))
    for (across, up), label in zip(points / reach, labels, strict=True):
        x, y = rect.at((1 + across) / 2, (1 - up) / 2)
        page.box(x - 5, y - 5, 10, 10, tuple(0.45 + 0.55 * _COLOURS[label]), tuple(_COLOURS[label]))
        page.stamp(x, y, str(label), 6, INK)

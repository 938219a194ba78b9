"""Fits the playground's tile into the room that it has, and keeps its labels if there is any way to."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from warpwise.hardware import ceil_div
from warpwise.viz.painter.packing import LABEL_SIZE, Footprint, Scale, ScaledGrid, fits
from warpwise.viz.painter.text import text_width
from warpwise.viz.stepper.colouring import Colouring

_TWO_LINES = [Scale(40, 26, 2), Scale(29, 21, 2)]
_WIDTHS, _HEIGHTS = (29, 14, 7, 3.5), (13, 11, 9.5, 6.5, 4.75, 3.25, 2.375)
_SMALL_TEXT, _LINE = LABEL_SIZE - 1, 9.5  # the least that is still easy to read, and the height that it needs
_FOLDS = sorted(itertools.product((1, 2, 4, 8), repeat=2), key=np.prod)[
    :10
]  # up to 8 pieces, down and across
_SMALLEST_TILE = 60  # the height that it gets even if the words above it leave less


@dataclass(frozen=True)
class Tile:
    """Each array is indexed by row and column."""

    threads: np.ndarray
    values: np.ndarray
    classes: np.ndarray  # what the colours stand for
    colouring: Colouring
    outlined: np.ndarray | None


@dataclass(frozen=True)
class _Plan:
    scale: Scale
    label: Callable[[int, int], tuple[str, ...]] | None = None  # of the patch that starts at a row and column
    patch: tuple[int, int] = (1, 1)
    folds: tuple[int, ...] = (1, 1)


def labelled(tile: Tile, height: float) -> list[ScaledGrid]:
    """One grid, or the pieces of a folded one; or none, if its labels cannot fit."""
    for plan in _plans(tile):
        pieces = _pieces(tile, plan)
        footprints = [Footprint(title, len(down), len(across), plan.scale) for title, down, across in pieces]
        if fits(footprints, height):
            return [_grid(tile, plan, *piece) for piece in pieces]
    return []


def plain(tile: Tile, height: float) -> list[ScaledGrid]:
    """With colours alone."""
    rows, columns = tile.classes.shape
    for_cells = max(height, _SMALLEST_TILE) - Footprint("", 0, columns, Scale(0, 0)).height
    plan = _Plan(Scale(min(900 / columns, 14), min(for_cells / rows, 14)))
    return [_grid(tile, plan, *piece) for piece in _pieces(tile, plan)]


def _plans(tile: Tile) -> Iterator[_Plan]:
    """From the fullest labels down: two lines in a cell, one for each patch of a colour, its number alone."""

    def name(row: int, column: int) -> tuple[str, ...]:
        return (tile.colouring.label(tile.classes.item(row, column)),)

    def number(row: int, column: int) -> tuple[str, ...]:
        return (str(tile.classes[row, column]),)

    def two_lines(row: int, column: int) -> tuple[str, ...]:
        by_thread = tile.colouring.meaning == "thread"
        below = (f"V{tile.values[row, column]}",) if by_thread else name(row, column)
        return f"T{tile.threads[row, column]}", *below

    yield from (_Plan(scale, two_lines) for scale in _TWO_LINES)
    patches = [_patch(tile.classes)]
    if tile.outlined is not None:
        patches.insert(
            0, _patch(2 * tile.classes + tile.outlined)
        )  # Those that the outline bounds come first.
    largest = divmod(int(tile.classes.argmax()), tile.classes.shape[1])
    for label, patch in itertools.product((name, number), dict.fromkeys(patches)):
        needed = text_width(label(*largest)[0], _SMALL_TEXT) + 3
        down, across = _clear_middle(tile.outlined, patch)
        widths = [width for width in _WIDTHS if width * across >= needed]
        heights = [height for height in _HEIGHTS if height * down >= _LINE]
        for folds, height, width in itertools.product(_FOLDS, heights, widths):
            yield _Plan(Scale(width, height, 1), label, patch, folds)


def _patch(classes: np.ndarray) -> tuple[int, int]:
    """The largest rectangle that tiles the matrix, with one class in each."""
    down, across = (int(np.gcd.reduce([len(lines), *_edges(lines)])) for lines in (classes, classes.T))
    return down, across


def _clear_middle(outlined: np.ndarray | None, patch: tuple[int, int]) -> tuple[int, int]:
    """How many rows and columns in the middle of every patch no outline crosses. Its label goes there."""
    if outlined is None:
        return patch
    down, across = (
        int(abs(2 * (_edges(lines) % side) - side).min(initial=side))
        for lines, side in zip((outlined, outlined.T), patch, strict=True)
    )
    return down, across


def _edges(matrix: np.ndarray) -> np.ndarray:
    """The rows that differ from the one above."""
    return 1 + np.flatnonzero(np.diff(matrix, axis=0).any(axis=1))


def _pieces(tile: Tile, plan: _Plan) -> list[tuple[str, range, range]]:
    """The title, the rows and the columns of each. No patch is cut."""
    cuts = []
    for extent, side, count in zip(tile.classes.shape, plan.patch, plan.folds, strict=True):
        length = side * ceil_div(extent // side, count)
        cuts.append([range(extent)[start : start + length] for start in range(0, extent, length)])
    pieces = enumerate(itertools.product(*cuts))
    return [("continued" if number else "The tile", rows, columns) for number, (rows, columns) in pieces]


def _grid(tile: Tile, plan: _Plan, title: str, rows: range, columns: range) -> ScaledGrid:
    part = np.ix_(rows, columns)
    labels = {}
    if plan.label:
        starts = itertools.product(enumerate(rows[:: plan.patch[0]]), enumerate(columns[:: plan.patch[1]]))
        labels = {(down, across): plan.label(row, column) for (down, row), (across, column) in starts}
    fills, present = tile.colouring.fills(tile.classes[part]), np.ones((len(rows), len(columns)), bool)
    regions = None if tile.outlined is None else tile.outlined[part]
    names = list(map(str, rows)), list(map(str, columns))
    return ScaledGrid(title, plan.scale, fills, present, *names, labels, regions=regions, patch=plan.patch)

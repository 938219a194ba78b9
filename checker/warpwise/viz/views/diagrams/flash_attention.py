"""Flash attention's walk over the tiles of keys, and one query's running numbers on the way."""

import math
from itertools import pairwise
from typing import NamedTuple

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CONTROL, REGISTERS, TENSOR_CORES, Rect, caption, key, require, strip
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import BLANK, FAINT, IDLE, INK, MUTED

# For one query. With powers of 2 and one feature, all of it can be checked by hand.
SCORES = (2, 2, 4, 3, 3, 4, 5, 4)
VALUES = (8, 4, 2, 6, 4, 1, 3, 8)
_TILE = 2
_TILES = len(SCORES) // _TILE


class Step(NamedTuple):
    top: float
    shrink: float
    weights: list[float]
    total: float
    mixed: float


_START = Step(-math.inf, 0, [], 0, 0)


def draw(causal: bool = False) -> Drawing:
    require("causal", causal, (False, True))
    page = Page(
        "Only one tile of scores exists at a time, and a new maximum shrinks the sums so far",
        f"{len(SCORES)} queries and {len(SCORES)} keys, in tiles of {_TILE}×{_TILE}. "
        "A block takes one row of tiles, and walks along it from left to right.",
    )
    grid = Rect(190, page.y + 30, 794, 144)
    _draw_scores(page, grid, causal)
    page.y = grid.bottom + 4
    page.heading(f"Query {len(SCORES) - 1}, tile by tile")
    steps = walk()
    changes = list(pairwise([_START, *steps]))
    raised = [CONTROL if new.top > old.top else BLANK for old, new in changes]
    totals = [_update(old.total, new.shrink, new.total) for old, new in changes]
    mixes = [_update(old.mixed, new.shrink, new.mixed) for old, new in changes]
    plain, carried = [BLANK] * len(SCORES), [REGISTERS] * _TILES
    for name, fills, labels in [
        ("scores", plain, SCORES),
        ("top: the largest so far", carried, [f"{step.top:g}" for step in steps]),
        ("shrink = 2^(old top − top)", raised, [f"{step.shrink:g}" for step in steps]),
        ("weights = 2^(score − top)", plain, [f"{weight:g}" for step in steps for weight in step.weights]),
        ("total of the weights", carried, totals),
        ("values", plain, VALUES),
        ("mixed: weights × values", carried, mixes),
    ]:
        line = grid._replace(top=page.y, height=28)
        caption(page, line, name)
        strip(page, line, fills, labels, 9)
        for tile in line.columns(_TILES):
            page.frame(*tile, MUTED, 1)
        page.y += line.height
    last = steps[-1]
    page.heading(
        f"The result is mixed ÷ total = {last.mixed:g} ÷ {last.total:g} = {last.mixed / last.total:.3f}"
    )
    page.y -= 6
    colours = {
        "one block's tiles": TENSOR_CORES,
        "carried from tile to tile": REGISTERS,
        "the top rose": CONTROL,
    }
    key(page, colours | ({"hidden: the key is later than the query": FAINT} if causal else {}))
    return page.finish()


def walk() -> list[Step]:
    steps: list[Step] = []
    top, total, mixed = _START.top, _START.total, _START.mixed
    for first in range(0, len(SCORES), _TILE):
        scores, values = SCORES[first : first + _TILE], VALUES[first : first + _TILE]
        new = max(top, *scores)
        shrink, weights, top = 2.0 ** (top - new), [2.0 ** (score - new) for score in scores], new
        total = total * shrink + sum(weights)
        mixed = mixed * shrink + sum(weight * value for weight, value in zip(weights, values, strict=True))
        steps.append(Step(top, shrink, weights, total, mixed))
    return steps


def _update(old: float, shrink: float, new: float) -> str:
    return f"{old:g} × {shrink:g} + {new - old * shrink:g} = {new:g}"


def _draw_scores(page: Page, grid: Rect, causal: bool) -> None:
    keys = range(len(SCORES))
    for number, column in zip(keys, grid.columns(len(keys)), strict=True):
        page.text(column.at(0.5, 0)[0], grid.top - 11, f"key {number}", 8.5)
    for query, line in enumerate(grid.rows(len(keys))):
        colour = TENSOR_CORES if query >= len(keys) - _TILE else IDLE
        caption(page, line, f"query {query}")
        fills = [FAINT if causal and number > query else colour for number in keys]
        strip(page, line, fills, SCORES if query == keys[-1] else ())
    for line in grid.rows(_TILES):
        for tile in line.columns(_TILES):
            page.frame(*tile, INK, 1.2)

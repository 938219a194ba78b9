"""The goal of a tile whose layout is free: how one read spreads over the banks, but not by what layout."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from warpwise.analysis.tiles import ABSENT, Tile
from warpwise.diagnostics.wording import plural, span
from warpwise.hardware import BANK_BYTES, BANK_ROW
from warpwise.viz.painter import palette
from warpwise.viz.painter.fits import Row
from warpwise.viz.painter.grids import Grid
from warpwise.viz.painter.legend import swatches
from warpwise.viz.painter.page import MARGIN, Page
from warpwise.viz.painter.tables import draw_first_that_fits
from warpwise.viz.views.tile_grids import Placement

_READ = tuple(palette.bands(8)[0])
_MOST_ROWS, _MOST_COLUMNS = 8, 32


def draw_spread(page: Page, tile: Tile, placement: Placement, reader: str) -> None:
    shared, width = tile.writer.access.allocation, placement.box_bytes
    run = max(width // tile.itemsize, 1)
    starts = tile.places[:, ::run]
    is_read = np.isin(starts, tile.first_wavefront()) & (starts != ABSENT)
    if not is_read.any():
        page.paragraph(
            f"Shared `{shared.name}` is filled from {placement.name}, and this warp reads none of it."
        )
        return
    rows, columns = np.nonzero(is_read)
    top, left = tile.corner

    def name(row: int, column: int) -> str:
        return f"{top + row},{span(left + column * run, left + (column + 1) * run - 1)}"

    names = [name(row, column) for row, column in zip(rows.tolist(), columns.tolist(), strict=True)]
    pitch = shared.strides[0] if len(shared.shape) == 2 else tile.places.shape[1] * tile.itemsize
    plain = _banks("Stored row by row", rows * pitch + columns * width, width, names)
    goal = _banks("The goal", starts[is_read] + placement.base, width, [""] * len(names))
    page.paragraph(
        f"Shared `{shared.name}` holds a tile of {placement.name}. Coloured: what {reader} asks for at once."
    )
    fills = np.where(is_read.reshape(-1, 1), _READ, palette.BLANK)
    boxes = np.arange(starts.size).reshape(starts.shape)
    logical = Grid(
        f"The tile of {placement.name}", boxes, fills, lambda box, _: name(*divmod(box, starts.shape[1]))
    )
    logical = logical.named(lambda row: str(top + row), lambda column: str(left + column * run))
    first = int(rows.min())
    logical = logical.cropped(slice(first, first + _MOST_ROWS), slice(0, _MOST_COLUMNS))

    def choices() -> Iterator[list[Row]]:
        yield [[logical], [plain, goal]]
        yield [[logical], [plain], [goal]]
        yield [[plain], [goal]]

    draw_first_that_fits(page, choices())
    page.y += 14
    swatches(page, MARGIN, {"asked for": _READ, "idle bank": palette.IDLE})
    remark = "B is a bank. What is stacked in one bank is served one after another. "
    page.paragraph(f"{remark}The goal does not say which cell lies in which bank.", 8.5, palette.MUTED)


def _banks(title: str, addresses: np.ndarray, width: int, names: list[str]) -> Grid:
    """A row for each wavefront that it takes to read boxes of `width` bytes at these addresses."""
    across = BANK_ROW // max(width, BANK_BYTES)
    places = addresses % BANK_ROW * across // BANK_ROW
    turns = [int((places[:box] == place).sum()) for box, place in enumerate(places)]
    idle = len(names)
    cells = np.full((max(turns) + 1, across), idle)
    cells[turns, places] = np.arange(idle)
    fills = np.array([_READ] * idle + [palette.IDLE])
    grid = Grid(f"{title}: {plural(len(cells), 'wavefront')}", cells, fills, lambda box, _: [*names, ""][box])
    return replace(
        grid, row_name=lambda _: "", column_name=lambda at: f"B{at * BANK_ROW // across // BANK_BYTES}"
    )

"""The tiles of a product that one wave of blocks works on, and the rows of `a` and `b` that they need."""

from warpwise.hardware import H100_L2_BYTES, H100_MULTIPROCESSORS
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CACHE, GLOBAL, TENSOR_CORES, Rect, caption, key, require
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import BLANK, FAINT, IDLE, INK, MUTED

_ROWS, _COLUMNS = 128, 256  # of a tile, as in puzzle 49
_ELEMENT_BYTES = 2
_MB = 1e6
_SQUARE = 320  # pixels


def draw(band: int = 16, side: int = 8192) -> Drawing:
    """The tiles are numbered down bands of so many rows of tiles. All three matrices are `side`×`side`."""
    require("band", band, range(1, 65))
    require("side", side, range(2048, 16385, 2048))
    page = Page(
        "The squarer a wave's patch of tiles, the less of ‘a’ and ‘b’ it needs",
        f"out = a @ b.T, all {side}×{side} in float16, in tiles of {_ROWS}×{_COLUMNS}. "
        f"The first wave is the tiles numbered 0 to {len(wave(band, side)) - 1}, one for each SM.",
    )
    orders = [("Row by row", 1), (f"Down bands of {band}", band)]
    top = page.y + 70
    for left, (name, height) in zip((130, 620), orders, strict=True):
        page.text(left, top - 54, name, 10, align="left", font="bold")
        _draw_wave(page, Rect(left, top, _SQUARE, _SQUARE), height, side)
    page.y = top + _SQUARE + 2

    page.heading("What the wave needs from DRAM, if each byte comes only once")
    needs = [(name, bytes_needed(height, side), GLOBAL) for name, height in orders]
    most = max(H100_L2_BYTES, *(nbytes for _, nbytes, _ in needs))
    for name, nbytes, colour in [*needs, ("The L2 cache holds", H100_L2_BYTES, CACHE)]:
        bar = Rect(150, page.y, 750 * nbytes / most, 19)
        caption(page, bar, name)
        page.box(*bar, colour, MUTED)
        page.text(bar.right + 8, bar.at(0, 0.5)[1], f"{nbytes / _MB:.0f} MB", 9, align="left")
        page.y += 23
    page.y -= 4
    remark = "An MB is a million bytes here. "
    remark += f"NVIDIA counts in units of 2²⁰, and so gives the L2 as {H100_L2_BYTES >> 20} MB."
    key(page, {"a tile of the wave": TENSOR_CORES, "rows that it needs, over all of K": GLOBAL}, remark)
    return page.finish()


def wave(band: int, side: int) -> list[tuple[int, int]]:
    """The first wave's tiles, as (tiles down, tiles across). A band of 1 is the order of rows."""
    down, across = side // _ROWS, side // _COLUMNS
    order = [
        (row, column)
        for first in range(0, down, band)
        for column in range(across)
        for row in range(first, min(first + band, down))
    ]
    return order[:H100_MULTIPROCESSORS]


def bytes_needed(band: int, side: int) -> int:
    rows, columns = map(set, zip(*wave(band, side), strict=True))
    return (len(rows) * _ROWS + len(columns) * _COLUMNS) * side * _ELEMENT_BYTES


def _draw_wave(page: Page, out: Rect, band: int, side: int) -> None:
    tiles = wave(band, side)
    rows, columns = map(set, zip(*tiles, strict=True))
    page.box(*out, BLANK, MUTED)
    cells = [line.columns(side // _COLUMNS) for line in out.rows(side // _ROWS)]
    for row, column in tiles:
        page.box(*cells[row][column], TENSOR_CORES, MUTED)
    if band > 1:
        for line in cells[band::band]:
            page.line([(out.left, line[0].top), (out.right, line[0].top)], FAINT, 0.6)
    page.text(out.right - 16, out.top - 30, "b.T", 9, font="bold")
    page.text(out.left - 15, out.top - 12, "a", 9, font="bold")
    page.text(out.right + 6, out.bottom - 8, "out", 9, align="left", font="bold")

    # The inputs are drawn narrow: only which of their rows are needed matters here.
    a, b = Rect(out.left - 24, out.top, 18, out.height), Rect(out.left, out.top - 20, out.width, 14)
    a_needed = a._replace(height=a.height * len(rows) / len(cells))
    b_needed = b._replace(width=b.width * len(columns) / len(cells[0]))
    for whole, needed in [(a, a_needed), (b, b_needed)]:
        page.box(*whole, IDLE)
        page.box(*needed, GLOBAL, INK)
    caption(page, a_needed, f"{len(rows) * _ROWS:,} rows")
    page.text(b.left, b.top - 10, f"{len(columns) * _COLUMNS:,} rows of b", 8.5, align="left")

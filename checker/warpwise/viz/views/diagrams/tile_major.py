"""The same tile K-major and MN-major, with the offset of each element."""

from warpwise.hardware import CHUNK
from warpwise.ptx.tiles import ATOM_LINES, TileFormat
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import SHARED, Rect, caption, key, strip
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import BLANK, IDLE, INK

_ROWS, _DEPTH = 8, 16


def draw() -> Drawing:
    page = Page(
        "The major side is the one along which neighbours lie together in memory",
        f"The same {_ROWS}×{_DEPTH} tile of float16, with no swizzle. Each cell has its offset, in elements.",
    )
    page.y += 14
    for left, major, way in [(66, "K", "along K"), (568, "MN", "down the rows")]:
        form = TileFormat(_ROWS, _DEPTH, major=major)
        line = CHUNK // form.dtype.itemsize
        page.text(left, page.y, f"{major}-major: a line runs {way}", 10, align="left", font="bold")
        head = Rect(left, page.y + 14, 416, 20)
        caption(page, head, "k")
        for k, cell in enumerate(head.columns(_DEPTH)):
            page.text(*cell.at(0.5, 0.5), str(k), 8)
        grid = Rect(left, head.bottom, head.width, 26 * _ROWS)
        for row, rect in enumerate(grid.rows(_ROWS)):
            offsets = [form.offset(row, k) for k in range(_DEPTH)]
            lines = [offset // line for offset in offsets]
            caption(page, rect, f"row {row}")
            strip(page, rect, [SHARED if n == 0 else IDLE if n % 2 else BLANK for n in lines], offsets, 8)
        for atom in grid.columns(form.size // (ATOM_LINES * line)):
            page.frame(*atom, INK, 1.6)
    page.y = grid.bottom
    colours = {f"the first line: {CHUNK} bytes in a run": SHARED, "odd lines": IDLE, "even lines": BLANK}
    key(page, colours, "Each frame is an atom. The rows are M in a tile of A, and N in a tile of B.")
    return page.finish()

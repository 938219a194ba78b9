"""A thread that owns a square of outputs makes many products from few reads."""

from warpwise.diagnostics.wording import plural
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CORES, SHARED, Rect, key, strip
from warpwise.viz.painter.page import MARGIN, Page

_SIDES = (1, 2, 4, 8)
_CELL, _GAP = 30, 6


def draw() -> Drawing:
    page = Page(
        "Reads grow with the side of a thread's square, and products with its area",
        "One thread's work for one value of k: some of a column of `a`, times some of a row of `b`.",
    )
    left, top = float(MARGIN), page.y + 16
    for side in _SIDES:
        page.text(left, top, f"{side}×{side} outputs", 10, align="left", font="bold")
        page.text(left, top + 20, f"{2 * side} reads, {plural(side**2, 'product')}", 9, align="left")
        page.text(left, top + 38, f"reads ÷ products = {2 / side:g}", 9, align="left")
        _draw_square(page, left, top + 56, side)
        left += max((side + 1) * _CELL + _GAP, 150) + 60
    page.y = top + 56 + (max(_SIDES) + 1) * _CELL + _GAP
    key(page, {"read from shared memory, into a register": SHARED, "a multiply-add, into a register": CORES})
    return page.finish()


def _draw_square(page: Page, left: float, top: float, side: int) -> None:
    row = Rect(left + _CELL + _GAP, top, side * _CELL, _CELL)
    strip(page, row, [SHARED] * side, [f"b{j}" for j in range(side)])
    for i in range(side):
        y = top + _GAP + (i + 1) * _CELL
        strip(page, Rect(left, y, _CELL, _CELL), [SHARED], [f"a{i}"])
        strip(page, row._replace(top=y), [CORES] * side, ["×"] * side)

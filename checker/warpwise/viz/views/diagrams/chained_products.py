"""One product's accumulator lies in the threads just as the next product's A has to."""

from warpwise.hardware import WARP, WARPGROUP
from warpwise.ptx import Wgmma
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import REGISTERS, Rect, caption, key, link, require
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import BLANK, IDLE, INK

_MMA = Wgmma(32)
_WARP_ROWS = _MMA.m * WARP // WARPGROUP
_STEPS = _MMA.n // _MMA.k


def draw(thread: int = 37) -> Drawing:
    require("thread", thread, range(WARPGROUP))
    page = Page(
        "A thread's results are already where the next product wants its A",
        f"The {_WARP_ROWS} rows of warp {thread // WARP}, with the values of thread {thread} numbered.",
    )
    result = Rect(80, page.y + 26, 904, 13 * _WARP_ROWS)
    operand = result._replace(top=result.bottom + 52)
    for step, (above, below) in enumerate(zip(result.columns(_STEPS), operand.columns(_STEPS), strict=True)):
        values = range(step * _MMA.a_values, (step + 1) * _MMA.a_values)
        columns = f"columns {step * _MMA.k}–{(step + 1) * _MMA.k - 1}"
        _square(page, above, f"The accumulator, {columns}", {v: _MMA.d_position(thread, v) for v in values})
        fragment = {v: _MMA.a_position(thread, v) for v in range(_MMA.a_values)}
        _square(page, below, f"The next A, step {step}", fragment)
        link(page, above.at(0.6, 1), below.at(0.6, 0), "round to float16")
    for matrix in (result, operand):
        for row in sorted({_MMA.a_position(thread, v)[0] for v in range(_MMA.a_values)}):
            caption(page, matrix.rows(_WARP_ROWS)[row % _WARP_ROWS], f"row {row}")
    for column, rect in enumerate(operand.columns(_MMA.n)):
        page.text(rect.at(0.5, 1)[0], rect.bottom + 11, str(column), 8)
    caption(page, Rect(operand.left, operand.bottom, 0, 22), "column")
    page.y = operand.bottom + 16
    key(page, {f"held by thread {thread}": REGISTERS}, "No value has to pass from one thread to another.")
    return page.finish()


def _square(page: Page, rect: Rect, title: str, positions: dict[int, tuple[int, int]]) -> None:
    """A warp's rows by one step's columns."""
    page.text(rect.left, rect.top - 12, title, 10, align="left", font="bold")
    held = {(row % _WARP_ROWS, column % _MMA.k): v for v, (row, column) in positions.items()}
    for row, line in enumerate(rect.rows(_WARP_ROWS)):
        for column, cell in enumerate(line.columns(_MMA.k)):
            page.box(*cell, REGISTERS if (row, column) in held else BLANK, IDLE)
            page.text(*cell.at(0.5, 0.5), str(held.get((row, column), "")), 8)
    page.frame(*rect, INK, 1.4)

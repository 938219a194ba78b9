"""The three matrices of an `mma` or a `wgmma`, side by side: A, B and C."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from warpwise.diagnostics.wording import span
from warpwise.hardware import WARP
from warpwise.layout.algebra import offsets
from warpwise.layout.layout import Layout, size
from warpwise.ptx.fragments import Product
from warpwise.ptx.mma import Mma
from warpwise.viz.painter import palette, tables
from warpwise.viz.painter.drawing import Colour
from warpwise.viz.painter.grids import Grid, changed_arrays, index_of, run_length, window
from warpwise.viz.painter.page import MARGIN, ROOM, Page
from warpwise.viz.views.owner_grids import require_thread, thread_key

IN_SHARED: Colour = (0.86, 0.9, 0.95)
WARP_ROWS = 16  # of A and of C, in each warp
_DEPTH = 16  # the most of K that is drawn cell by cell
_COLUMNS = 8  # of C, after which its pattern repeats
_STRIP = 18  # the height of the boxes that name the warps


@dataclass(frozen=True)
class Operand:
    """A matrix as the instruction sees it. Each array has its shape."""

    title: str
    threads: np.ndarray  # `NOBODY` for one in shared memory
    values: np.ndarray
    notes: np.ndarray | None = None  # a line of text for each cell
    marked: np.ndarray | np.bool_ = np.False_
    outlined: np.ndarray | np.bool_ = np.False_


def _held(title: str, layout: Layout, rows: int) -> Operand:
    """By a layout from (thread, value) to a column-major index."""
    values, threads = np.divmod(np.argsort(offsets(layout)).reshape(-1, rows).T, size(layout[0]))
    return Operand(title, threads, values)


def transposed(operand: Operand) -> Operand:
    return replace(operand, **changed_arrays(operand, np.transpose))


def draw_operands(page: Page, operands: list[Operand | None], count: int, at: Sequence[int]) -> None:
    """A is M×K, B is K×N and C is M×N. Of a large product, the part around the (m, n, k) `at` is drawn."""
    a, b, c = operands
    assert a and c
    if len(c.threads) > WARP_ROWS:
        _draw_warps(page, c, at[0] // WARP_ROWS, count)
    (rows, columns), depth = c.threads.shape, a.threads.shape[1]
    down = window(rows, WARP_ROWS, at[0])
    if depth > _DEPTH and a.notes is None and (b is None or b.notes is None):
        deeps = [slice(0, depth, depth // 8)]  # a box for each register
    else:
        deeps = [window(depth, _DEPTH, at[2]), window(depth, _DEPTH // 2, at[2])]
    # Where B is left out, C is as wide as A, so that the two can be compared.
    widths = [_COLUMNS] if b else [2 * _COLUMNS, _COLUMNS]

    def choices() -> Iterator[list[list[Grid]]]:
        halves = window(rows, WARP_ROWS // 2, at[0]), deeps[-1], _COLUMNS
        for height, deep, width in [*itertools.product([down], deeps, widths), halves]:
            across = window(columns, width, at[1])
            parts = (a, (height, deep)), (b, (deep, across)), (c, (height, across))
            yield [[grid_of(operand, count, crop) for operand, crop in parts if operand]]

    tables.draw_first_that_fits(page, choices(), smallest_font=6)  # Half a fragment would hide its pattern.


def _draw_warps(page: Page, c: Operand, drawn: int, count: int) -> None:
    """A box for each warp of a warpgroup, with a frame around the one whose rows are drawn."""
    firsts = c.threads[::WARP_ROWS, 0].tolist()
    pitch = ROOM / len(firsts)
    for number, first in enumerate(firsts):
        x, rows = MARGIN + number * pitch, span(number * WARP_ROWS, (number + 1) * WARP_ROWS - 1)
        box = x, page.y + 4, pitch - 8, _STRIP
        page.box(*box, tuple(palette.ramp(count)[first // 3 * 3 + 1]))  # the palest near its first thread
        text = f"rows {rows}: T{span(first, first + WARP - 1)}"
        if number == drawn:
            page.frame(*box, palette.INK, 1.8)
            text += ", drawn below"
        page.text(x + pitch / 2 - 4, page.y + 4.5 + _STRIP / 2, text, 8)
    page.y += _STRIP + 4


def grid_of(operand: Operand, count: int, crop: tuple[slice, slice]) -> Grid:
    """Where a slice has a step, each box stands for that many values of one thread."""
    shape = operand.threads.shape
    threads, values = operand.threads.ravel(), operand.values.ravel()
    fills = palette.ramp(count)[threads % count]
    fills[threads < 0] = IN_SHARED
    marked, outlined = (np.broadcast_to(mask, shape).ravel() for mask in (operand.marked, operand.outlined))
    cells = np.arange(threads.size).reshape(shape)[crop]
    rows, columns = (range(extent)[part] for extent, part in zip(shape, crop, strict=True))
    in_a_box = rows.step * columns.step

    def label(first: int, last: int) -> str:
        lines = [f"T{threads[first]}"] if threads[first] >= 0 else []
        if operand.notes is not None:
            lines.append(operand.notes.flat[first])
        elif lines:
            lines.append(f"V{span(values[first], values[last] + in_a_box - 1)}")
        return "\n".join(lines)

    title = operand.title
    if len(rows) * rows.step < min(shape[0], WARP_ROWS):
        title += f", {len(rows)} of {shape[0]} rows"
    if len(columns) * columns.step < shape[1]:
        title += f", {len(columns)} of {shape[1]} columns"
    grid = Grid(title, cells, palette.faded(fills, marked), label, marked=marked, outlined=outlined)
    if operand.notes is None and in_a_box == 1:
        grid = replace(grid, run=run_length(grid, threads))
    return grid.named(lambda row: str(rows[row]), lambda column: str(columns[column]))


def draw_product(page: Page, product: Product, thread: Any = None, cell: Any = None) -> None:
    """Who holds each element. `cell` asks about one of C."""
    m, n, k = product.m, product.n, product.k
    count = size(product.d_layout[0])
    a, c = _held(f"A ({m}×{k})", product.a_layout, m), _held(f"C ({m}×{n})", product.d_layout, m)
    subtitle = f"C += A @ B, with A in {product.a}, B in {product.b} and C in {product.d}. "
    b = None
    if isinstance(product, Mma):
        b = transposed(_held(f"B ({k}×{n})", product.b_layout, n))
        subtitle += f"Each lane holds {product.a_values} values of A, {product.b_values} of B and 4 of C."
    else:
        subtitle += f"Each thread holds {product.d_values} values of C. B is in shared memory. So is A, "
        subtitle += f"or else each thread holds {product.a_values} values of it, as drawn."
    answers = []
    at = 0, 0
    if thread is not None:
        require_thread(thread, count)
        a, c = (replace(each, outlined=each.threads == thread) for each in (a, c))
        b = b and replace(b, outlined=b.threads == thread)
        answers.append(f"The cells of T{thread} are outlined.")
        at = (int(thread) // WARP * WARP_ROWS, 0)
    if cell is not None:
        column, row = divmod(index_of(cell, (m, n)), m)
        at = row, column
        c = replace(c, outlined=c.outlined | ((c.threads == c.threads[at]) & (c.values == c.values[at])))
        answers.append(f"Cell ({row},{column}) of C belongs to T{c.threads[at]} V{c.values[at]}.")
    name = "mma" if isinstance(product, Mma) else "wgmma"
    page.begin(f"{name} m{m}n{n}k{k}", subtitle, " ".join(answers))
    draw_operands(page, [a, b, c], count, (*at, 0))
    remark = "V counts that thread's values. Follow one with thread=5, or find a cell of C with cell=(9, 3)."
    thread_key(page, count, {}, remark)

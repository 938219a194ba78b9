"""Draws one array of the flow picture: labelled cells while they can be read, and else colour alone."""

import itertools
import math
from collections import defaultdict

import numpy as np

from warpwise.analysis.accesses import among
from warpwise.analysis.flow import Panel
from warpwise.hardware import WARP
from warpwise.sim.geometry import THREAD_BITS, Geometry, block_of, rank, warp_of
from warpwise.viz.painter import palette
from warpwise.viz.painter.cells import Cells, Style
from warpwise.viz.painter.drawing import Point
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import ALARM, BLANK, FAINT, IDLE, INK, MUTED, SEVERAL
from warpwise.viz.painter.text import fitted, shortened, text_width
from warpwise.viz.views.runs.scene import Scene

MAX_LABELLED = 200
MIN_LABELLED_WIDTH, ROOMY_WIDTH, MAX_LABELLED_WIDTH = 22, 36, 44
MIN_CELL, MAX_PLAIN_CELL = 3, 16  # the sides of cells that have only a colour
MAX_SIDE = 160
MAX_OVERHANG = 8  # how far outside its array a cell at fault is still drawn
_INDICES, _NAME = 14, 16  # the heights of the row of indices, and of a name above them
_STYLE = Style(index_size=6.5, above=7, beside=4, row_room=14, column_align="left", stamped=False)
"""The indices keep to the left, since arrows arrive in the middle."""
_LETTERINGS = {44: (12, 26, 37), 37: (9, 21, 31), 34: (12, 26), 27: (9, 21), 17: (9,)}
"""For each height of a labelled cell, where its lines are: the value, the thread, and its block or warp."""


class PlacedPanel:
    """Where a panel's cells lie. A long 1D array wraps, and the leading axes of a 3D one are stacked."""

    def __init__(
        self, scene: Scene, panel: Panel, room: float, tall: float, name_above: bool = False
    ) -> None:
        """It takes the largest cells with which it is at most `room` wide, and they are `tall` in all."""
        shape, geometry = panel.allocation.shape, scene.run.geometry
        self.panel, self.name_above = panel, name_above
        self.x = self.y = 0.0
        self.name, self.subtitle = shortened(panel.allocation.name, 12), _subtitle(scene, panel)
        name_width, subtitle_width = text_width(self.name, 9, "bold") + 8, text_width(self.subtitle, 7) + 8
        self.header = _INDICES + _NAME if name_above else _INDICES
        self.gutter = 0 if name_above else max(name_width, subtitle_width)
        extents = self._fold(room - self.gutter)
        if len(shape) > 1 or extents[0] > 1:
            self.gutter += 20 if len(shape) > 1 else 30  # for the row numbers
            extents = self._fold(room - self.gutter)
        cells_room = room - self.gutter
        of_block = panel.cells[block_of(panel.threads) == scene.block]
        first = divmod(int(of_block[0]) if len(of_block) else 0, self.columns)
        centre = self.place(panel.marks[0]) if panel.marks else first
        most = (min(max(int(each / MIN_CELL), 1), MAX_SIDE) for each in (tall, cells_room))
        self.rows_shown, self.columns_shown = map(around, centre, extents, most)
        down, across = len(self.rows_shown), len(self.columns_shown)
        width = cells_room / across

        self.team = _team(geometry, panel)
        lines = 3 if self.team else 2
        heights = [each for each, at in _LETTERINGS.items() if len(at) <= lines and each * down <= tall]
        self.labelled = bool(heights) and down * across <= MAX_LABELLED and width >= MIN_LABELLED_WIDTH
        self.is_strip = self.labelled and down == 1  # Arrows can reach it without passing other cells.
        self.cell_width = self.cell_height = min(width, MAX_PLAIN_CELL, tall / down)
        if self.labelled:
            self.cell_width, self.cell_height = min(width, MAX_LABELLED_WIDTH), heights[0]
        self.is_cramped = down * self.cell_height < min(4 * extents[0], 80)
        self.detail = MAX_PLAIN_CELL + self.cell_height if self.labelled else self.cell_height
        self.width = max(self.gutter + across * self.cell_width, name_width + subtitle_width * name_above)
        self.height = self.header + max(down * self.cell_height, 26)

    def _fold(self, room: float) -> tuple[int, int]:
        """Sets how many `columns` the whole array is laid out in. Returns the rows and columns in use."""
        shape, used = self.panel.allocation.shape, self.panel.used
        self.columns = shape[-1]
        if len(shape) > 1:
            return used[0] * math.prod(shape[1:-1]), used[-1]
        most = max(room / (MIN_LABELLED_WIDTH if used[0] <= MAX_LABELLED else 6), 1)
        if used[0] > most:
            self.columns = 2 ** int(np.log2(most))
        return math.ceil(used[0] / self.columns), min(self.columns, used[0])

    @property
    def most_stripes(self) -> int:
        """How many threads one cell can show by their colours."""
        return int(self.cell_width // 11) if self.labelled else 1

    @property
    def has_crowds(self) -> bool:
        """Whether some cell has more threads than that."""
        return np.bincount(self.panel.cells, minlength=1).max() > self.most_stripes

    def place(self, index: tuple[int, ...]) -> tuple[int, int]:
        return place_of(index, self.panel.allocation.shape, self.columns)

    def spot(self, row: int, column: int) -> tuple[int, int] | None:
        """The row and the column among those that are drawn, if it is."""
        if row in self.rows_shown and column in self.columns_shown:
            return row - self.rows_shown.start, column - self.columns_shown.start
        return None

    def corner_of(self, cell: int) -> Point | None:
        spot = self.spot(*divmod(cell, self.columns))
        if spot is None:
            return None
        left, top = self.x + self.gutter, self.y + self.header
        return left + spot[1] * self.cell_width, top + spot[0] * self.cell_height


def place_of(index: tuple[int, ...], shape: tuple[int, ...], columns: int) -> tuple[int, int]:
    """The row and column of an index, which may lie outside the array."""
    if len(shape) == 1:
        return (0, index[0]) if columns == shape[0] or index[0] < 0 else divmod(index[0], columns)
    return sum(at * math.prod(shape[axis + 1 : -1]) for axis, at in enumerate(index[:-1])), index[-1]


def around(centre: int, extent: int, most: int) -> range:
    """The part of an axis to draw. It reaches out to a centre that lies just beyond an end."""
    start = max(0, min(centre - most // 2, extent - most))
    stop = min(start + most, extent)
    if start - MAX_OVERHANG <= centre < stop + MAX_OVERHANG:
        return range(min(start, centre), max(stop, centre + 1))
    return range(start, stop)


def _team(geometry: Geometry, panel: Panel) -> str:
    """What a cell names below its thread: "B" for the block, "W" for the warp, or nothing."""
    if geometry.blocks > 1:
        is_private = panel.block is not None and (block_of(panel.threads) == panel.block).all()
        return "" if is_private else "B"
    return "W" if rank(geometry.block) == 1 and geometry.block_threads > WARP else ""


def _subtitle(scene: Scene, panel: Panel) -> str:
    shape, geometry = panel.allocation.shape, scene.run.geometry
    if panel.block is not None and geometry.blocks > 1:
        return palette.block_label(geometry, panel.block << THREAD_BITS)
    if panel.block is not None and not scene.with_lines:
        return ""  # How large to make a shared array, and how to pad it, is part of the answer.
    size = "×".join(map(str, shape))
    if panel.used != shape or len(shape) > 2:
        return f"part of {size}"
    return f"size {size}" if max(shape) > (MAX_SIDE if len(shape) == 1 else WARP) else ""


def draw_panel(page: Page, scene: Scene, placed: PlacedPanel, wires: list[list[Point]]) -> None:
    """An index is left out if one of the `wires` passes through its place."""
    panel, shape = placed.panel, placed.panel.allocation.shape
    left, top = placed.x + placed.gutter, placed.y + placed.header
    if placed.name_above:
        name_at = placed.x, placed.y + 8
        subtitle_at = placed.x + text_width(placed.name, 9, "bold") + 8, placed.y + 9
    else:
        name_at, subtitle_at = (placed.x, top + 7), (placed.x, top + 20)
    page.text(*name_at, placed.name, 9, align="left", font="bold")
    page.text(*subtitle_at, placed.subtitle, 7, MUTED, "left")
    rows, columns = np.meshgrid(placed.rows_shown, placed.columns_shown, indexing="ij")
    numbers = rows * placed.columns + columns
    inside = (rows >= 0) & among(columns, range(placed.columns)) & (numbers < panel.allocation.size)
    numbers[~inside] = -1
    cells = Cells.at(page, left, top, numbers.shape, placed.cell_width, placed.cell_height, _STYLE)
    if placed.labelled:
        _label(cells, numbers, placed, scene.run.geometry)
    else:
        cells.fill(_colours(scene, panel, numbers), bitmap=True)
        page.frame(left, top, cells.xs[-1] - left, cells.ys[-1] - top, FAINT, 0.8)
        if panel.wrong is not None:
            cells.borders(panel.wrong.ravel()[numbers] & inside, ALARM, 1)
    _number(cells, placed, wires)
    for index in panel.marks:
        if spot := placed.spot(*placed.place(index)):
            colour = INK if scene.asked and scene.asked.index == index else ALARM
            cells.frame(*spot, colour, 2.8, grow=0 if placed.labelled else 3)
            if placed.labelled and not all(0 <= at < size for at, size in zip(index, shape, strict=True)):
                cells.label(*spot, "out-\nside" if placed.cell_height > 20 else "✗", 7, ALARM)


def _number(cells: Cells, placed: PlacedPanel, wires: list[list[Point]]) -> None:
    stretches = [stretch for wire in wires for stretch in itertools.pairwise(wire)]
    left, top = cells.xs[0] - _STYLE.beside, cells.ys[0] - _STYLE.above
    xs = [x for (x, y), (next_x, next_y) in stretches if x == next_x and (y < top) != (next_y < top)]
    ys = [y for (x, y), (next_x, next_y) in stretches if y == next_y and (x < left) != (next_x < left)]
    is_wrapped = len(placed.panel.allocation.shape) == 1

    def column_name(column: int) -> str:
        start = cells.xs[column - placed.columns_shown.start] + 1
        stop = start + text_width(str(column), _STYLE.index_size) + 4
        return "" if any(start < x < stop for x in xs) else str(column)

    def row_name(row: int) -> str:
        middle = cells.ys[row - placed.rows_shown.start] + placed.cell_height / 2
        if any(abs(y - middle) < 5.5 for y in ys):
            return ""
        return str(row * placed.columns if is_wrapped else row)

    cells.name_columns(column_name, room=MIN_LABELLED_WIDTH, first=placed.columns_shown.start)
    if not is_wrapped or len(placed.rows_shown) > 1:
        cells.name_rows(row_name, placed.rows_shown.start)


def _values(panel: Panel, shown: list[int], width: float) -> tuple[dict[int, str], float]:
    """The text of each cell's value, and the size of the font."""
    garbage = {cell: "?" for cell in shown if panel.known[cell] and panel.poison[cell]}
    values = {cell: panel.values[cell] for cell in shown if panel.known[cell] and cell not in garbage}
    if width > ROOMY_WIDTH:
        size = 9 if all(fitted(value, width - 4, 9) != "…" for value in values.values()) else 7
        return {cell: fitted(value, width - 4, size) for cell, value in values.items()} | garbage, size
    for size in 7, 6:
        texts = {cell: fitted(value, width - 4, size) for cell, value in values.items()}
        is_exact = all(text.lower() == f"{values[cell]:g}" for cell, text in texts.items())
        if is_exact and ("NaN" not in texts.values() or text_width("NaN", size) <= width - 4):
            return texts | garbage, size
    return garbage, 7  # Rows of cramped, rounded numbers only hide the owners.


def _label(cells: Cells, numbers: np.ndarray, placed: PlacedPanel, geometry: Geometry) -> None:
    """`numbers` has the cell at each place, or -1 where the place is outside the array."""
    panel, width, height = placed.panel, placed.cell_width, placed.cell_height
    downs = [each - height / 2 for each in _LETTERINGS[int(height)]]
    values, size = _values(panel, numbers[numbers >= 0].tolist(), width)
    for row, column in np.argwhere(numbers >= 0).tolist():
        cell = numbers[row, column]
        threads = panel.threads[panel.cells == cell].tolist()
        if not threads:
            cells.stripe(row, column, [IDLE if panel.known[cell] else BLANK], edge=FAINT)
        elif len(threads) <= placed.most_stripes:
            cells.stripe(row, column, [palette.fill(geometry, thread) for thread in threads])
        else:
            cells.stripe(row, column, [SEVERAL])
        cells.frame(row, column, FAINT, 0.6)
        lines = [(values.get(cell, ""), size), *_who(geometry, threads, placed)]
        if len(downs) == 1 and not values:
            del lines[0]
        for (text, its_size), down in zip(lines, downs, strict=False):
            cells.label(row, column, text, its_size, INK if threads else MUTED, down)
        if panel.wrong is not None and panel.wrong.flat[cell]:
            cells.frame(row, column, ALARM, 1, grow=-1.5)

    owners = defaultdict(set)  # A heavier line parts neighbouring cells that belong to different teams.
    for cell, thread in zip(panel.cells.tolist(), panel.threads.tolist(), strict=True):
        owners[divmod(cell, placed.columns)].add(warp_of(thread) if placed.team == "W" else block_of(thread))
    for (row, column), mine in owners.items():
        if corner := placed.corner_of(row * placed.columns + column):
            x, y = corner
            if owners.get((row, column - 1), mine).isdisjoint(mine):
                cells.page.line([corner, (x, y + placed.cell_height)], MUTED, 1.6)
            if owners.get((row - 1, column), mine).isdisjoint(mine):
                cells.page.line([corner, (x + placed.cell_width, y)], MUTED, 1.6)


def _who(geometry: Geometry, threads: list[int], placed: PlacedPanel) -> list[tuple[str, float]]:
    """The lines that name a cell's threads and their teams, each with the size at which it fits."""
    if not threads:
        return []
    lines = [palette.thread_label(geometry, threads[0]) if len(threads) == 1 else f"{len(threads)}×T"]
    if placed.team == "B":
        teams = {palette.block_label(geometry, thread) for thread in threads}
    else:
        teams = {f"W{warp_of(thread)}" for thread in threads}
    if placed.team:
        lines.append(teams.pop() if len(teams) == 1 else f"{len(teams)}×{placed.team}")
    room = placed.cell_width - 3
    return [(line, min(7 - 0.5 * at, room / text_width(line, 1))) for at, line in enumerate(lines)]


def _colours(scene: Scene, panel: Panel, numbers: np.ndarray) -> np.ndarray:
    """Each cell has its thread's colour, which is paler outside the block that is followed."""
    colours = np.where((panel.known[numbers] & (numbers >= 0))[..., None], IDLE, BLANK)
    in_block = block_of(panel.threads) == scene.block
    for chosen, strength in (~in_block, 0.45), (in_block, 1.0):
        accessed, threads = panel.cells[chosen], panel.threads[chosen]
        first = np.searchsorted(accessed, numbers)
        count = np.searchsorted(accessed, numbers, side="right") - first
        own = palette.fills(scene.run.geometry, threads[first[count > 0]])
        own[count[count > 0] > 1] = SEVERAL
        colours[count > 0] = 1 - strength * (1 - own)
    return colours

"""A tile beside the shared memory that holds it, in lines of 128 bytes, which is once round the banks."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from warpwise.analysis.tiles import ABSENT
from warpwise.diagnostics.wording import span
from warpwise.hardware import BANK_BYTES, BANK_ROW, CHUNK
from warpwise.ptx.tiles import TileFormat
from warpwise.viz.painter import palette, tables
from warpwise.viz.painter.grids import Grid, changed_arrays, index_of, window
from warpwise.viz.painter.page import Page

KEY_HEIGHT = 59  # of `key_to` in two lines, with the space above it and the margin below
_GAP = "⋮"


@dataclass(frozen=True)
class Placement:
    """Where each element of a matrix lies."""

    name: str
    places: np.ndarray  # byte offsets, or `ABSENT`
    itemsize: int
    corner: tuple[int, int] = (0, 0)  # the index of its first element in the whole matrix
    base: int = 0  # the address of offset 0, which settles the banks
    marked: np.ndarray | None = None
    outlined: np.ndarray | None = None

    @property
    def runs_down(self) -> bool:
        """Neighbours in memory are neighbours in a column, not in a row."""
        down, across = ((np.diff(self.places, axis=axis) == self.itemsize).sum() for axis in (0, 1))
        return bool(down > across)

    @property
    def box_bytes(self) -> int:
        """How much lies together and aligned everywhere, up to a chunk. That much is drawn as one box."""
        places = self.places.T if self.runs_down else self.places
        run = max(CHUNK // self.itemsize, 1)
        while run > 1:
            if places.shape[1] % run == 0:
                runs = places.reshape(len(places), -1, run)
                together = (np.diff(runs) == self.itemsize).all(axis=2)
                aligned = (runs[..., 0] + self.base) % (run * self.itemsize) == 0
                if ((together & aligned) | (runs == ABSENT).all(axis=2)).all():
                    break
            run //= 2
        return run * self.itemsize

    def cropped(self, rows: slice, columns: slice) -> Self:
        corner = self.corner[0] + rows.start, self.corner[1] + columns.start
        return replace(self, corner=corner, **changed_arrays(self, lambda array: array[rows, columns]))


def sides_of(placement: Placement, atom: tuple[int, int] | None = None, box_bytes: int = CHUNK) -> list[Grid]:
    """The logical grid and the physical one. A tile that runs down its columns is drawn transposed."""
    run = max(min(placement.box_bytes, box_bytes) // placement.itemsize, 1)
    width = run * placement.itemsize
    is_turned = placement.runs_down
    if is_turned:
        placement = replace(placement, name=f"{placement.name}, transposed", corner=placement.corner[::-1])
        placement = replace(placement, **changed_arrays(placement, np.transpose))
        atom = atom[::-1] if atom else None
    top, left = placement.corner
    rows, across = len(placement.places), placement.places.shape[1] // run
    starts = placement.places[:, ::run].ravel()
    nothing = len(starts)  # This extra box stands for the memory that holds none of them.
    marked, outlined = np.zeros((2, nothing + 1), bool)
    for boxes, elements in (marked, placement.marked), (outlined, placement.outlined):
        if elements is not None:
            boxes[:nothing] = elements.reshape(-1, run).any(axis=1)
    fills = np.vstack([np.tile(palette.bands(across), (rows, 1)), palette.IDLE])
    fills[:nothing][starts == ABSENT] = palette.IDLE
    present = np.flatnonzero(starts != ABSENT)
    line, position = np.divmod(starts[present] + placement.base, BANK_ROW)
    lines, line = np.unique(line, return_inverse=True)
    line_names = [str(each * BANK_ROW - placement.base) for each in lines] or [""]
    stored = np.full((len(line_names), BANK_ROW // width), nothing)
    stored[line, position // width] = present

    def where(box: int, _: int) -> str:
        if starts[box] == ABSENT:
            return "–"
        bank = (starts[box] + placement.base) % BANK_ROW // BANK_BYTES
        banks = f"B{span(bank, bank + (width - 1) // BANK_BYTES)}"
        return f"{banks}\n{starts[box]}" if width == CHUNK and rows <= 16 else banks

    def what(box: int, _: int) -> str:
        if box == nothing:
            return ""
        row, first = top + box // across, left + box % across * run
        columns = span(first, first + run - 1)
        return f"{columns},{row}" if is_turned else f"{row},{columns}"

    fills = palette.faded(fills, marked)
    matrix = np.arange(nothing).reshape(rows, across)
    logical = Grid(f"Logical: {placement.name}", matrix, fills, where, marked=marked, outlined=outlined)
    physical = replace(logical, title="Physical: the cells stored", cells=stored, label=what)
    if atom:
        logical = replace(logical, tile=(atom[0], atom[1] // run))
        physical = replace(physical, tile=(math.prod(atom) * placement.itemsize // BANK_ROW, len(stored[0])))
    return [
        logical.named(lambda row: str(top + row), lambda column: str(left + column * run)),
        physical.named(lambda row: line_names[row], lambda column: f"B{column * width // BANK_BYTES}"),
    ]


def without_addresses(sides: list[Grid]) -> list[Grid]:
    """For the grids of `sides_of`: banks and the order in memory stay. A row of dots stands for any gap."""
    logical, physical = sides
    starts = [int(physical.row_name(line) or 0) for line in range(len(physical.cells))]
    after_gaps = np.flatnonzero(np.diff(starts) > BANK_ROW) + 1
    dots = len(physical.fills)
    assert physical.marked is not None and physical.outlined is not None
    return [
        replace(logical, label=lambda first, last: logical.label(first, last).partition("\n")[0]),
        replace(
            physical,
            cells=np.insert(physical.cells, after_gaps, dots, axis=0),
            fills=np.vstack([physical.fills, palette.IDLE]),
            label=lambda first, last: _GAP if first == dots else physical.label(first, last),
            row_name=lambda _: "",
            marked=np.append(physical.marked, False),
            outlined=np.append(physical.outlined, False),
        ),
    ]


def key_to(sides: list[Grid]) -> str:
    """Explains the labels that these grids from `sides_of` have."""
    has_offsets = any("\n" in side.label(box, box) for side in sides for box in side.cells.flat)
    numbers = "B is a bank, and the number after it a byte offset" if has_offsets else "B is a bank"
    key = f"Colours match between the two sides. {numbers}. "
    if sides[-1].row_name(0):
        key += "Each row of memory starts at the byte on its left. "
    else:
        key += f"A row of memory is {BANK_ROW} bytes. "
    if any(sides[-1].label(box, box) == _GAP for box in sides[-1].cells.flat):
        key += "Dots stand for several rows. "
    return key + "Grey memory holds nothing of the part that is drawn."


def draw_format(page: Page, tile: TileFormat, cell: Any = None) -> None:
    itemsize = tile.dtype.itemsize
    line = max(tile.swizzle, CHUNK) // itemsize
    atom = 8, line
    most = 16, max(2 * line, BANK_ROW // itemsize)  # Enough to show the next atom on both sides.
    if tile.major != "K":
        atom, most = atom[::-1], most[::-1]
    row = column = 0
    answer = ""
    if cell is not None:
        column, row = divmod(index_of(cell, (tile.rows, tile.depth)), tile.rows)
        offset = tile.offset(row, column)
        answer = f"Cell ({row},{column}) has the offset {offset}, which is byte {offset * itemsize}."
    rows, columns = window(tile.rows, most[0], row), window(tile.depth, most[1], column)
    down, across = np.mgrid[rows, columns]
    places = tile.offset(down, across) * itemsize
    outlined = None if cell is None else (down == row) & (across == column)
    swizzle = f"the {tile.swizzle}-byte swizzle" if tile.swizzle else "no swizzle"
    title = f"A {tile.rows}×{tile.depth} tile of {tile.element}, {tile.major}-major, with {swizzle}"
    subtitle = f"Thick lines bound the atoms, each {atom[0]} rows by {atom[1]} along K, "
    subtitle += f"which is {8 * line * itemsize:,} bytes. "
    if places.size < tile.rows * tile.depth:
        subtitle += f"Drawn: rows {span(rows.start, rows.stop - 1)}, "
        subtitle += f"and {span(columns.start, columns.stop - 1)} along K."
    page.begin(title, subtitle, answer)
    along = ("M or N", "K") if tile.swizzle and tile.major == "MN" else ("K", "M or N")
    leading = _byte_offset("Leading", tile.leading, along[0])
    if tile.swizzle and tile.major == "K":
        leading = f"Leading byte offset: {tile.leading}, and not used, since a step lies within one atom."
    page.paragraph(leading)
    page.paragraph(_byte_offset("Stride", tile.stride, along[1]))
    placement = Placement("(row, k)", places, itemsize, (rows.start, columns.start), outlined=outlined)
    sides = sides_of(placement, atom)
    tables.draw_grids(page, sides, below=KEY_HEIGHT)
    page.y += 10
    page.paragraph(key_to(sides), 8.5, palette.MUTED)


def _byte_offset(name: str, value: int, side: str) -> str:
    sentence = f"{name} byte offset: {value:,}, from an atom to the next along {side}"
    return f"{sentence}." if value else f"{sentence}, where there is none."

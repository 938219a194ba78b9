"""How a kernel really laid out its shared tiles, found from the global cells that it put in them."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from warpwise.analysis.accesses import among, is_by_a_thread
from warpwise.analysis.focus import Focus
from warpwise.analysis.lineage.tags import NO_CELL, Move
from warpwise.hardware import BANK_ROW, WARP
from warpwise.sim.allocation import Allocation
from warpwise.staging.threads import Agent

ABSENT = -1
_MOST_CELLS = 2**20


@dataclass(frozen=True)
class Tile:
    """What one shared array first holds of one global array. A vector is folded into rows of `WARP`."""

    array: Allocation
    places: np.ndarray  # for each cell of a rectangle of `array`: its byte in the shared array, or `ABSENT`
    corner: tuple[int, int]  # the rectangle's first row and column
    start: int  # the least of the places
    itemsize: int
    is_result: bool  # it is on its way to `array`, and does not come from there
    writer: Move
    reader: Move | None  # the first read of it, by an engine or else by the warp that is followed

    @property
    def is_prescribed(self) -> bool:
        """TMA or `wgmma` fixes its layout. Threads that are left to themselves may choose any."""
        return any(move and not is_by_a_thread(move.access) for move in (self.writer, self.reader))

    def first_wavefront(self) -> np.ndarray:
        """The first bytes that the reader asks for, as many as the banks can serve at once."""
        return self.reader.places.ravel()[:BANK_ROW] if self.reader else np.empty(0, np.int64)

    def misplaced(self, goal: "Tile") -> np.ndarray | None:
        """The cells that lie elsewhere in the goal, or None if the two agree. They may start anywhere."""
        rows, columns = np.indices(self.places.shape) + np.subtract(self.corner, goal.corner)[:, None, None]
        inside = among(rows, range(goal.places.shape[0])) & among(columns, range(goal.places.shape[1]))
        wanted = np.full(self.places.shape, ABSENT)
        wanted[inside] = goal.places[rows[inside], columns[inside]]
        wanted[wanted != ABSENT] += self.start - goal.start
        marked = self.places != wanted
        return marked if marked.any() or self.places.shape != goal.places.shape else None


def tiles_of(focus: Focus) -> dict[tuple[int, int], Tile]:
    """By the global array's position, and a count of the tiles of that array."""
    tags, tiles = focus.tags, dict[tuple[int, int], Tile]()
    for shared in dict.fromkeys(move.access.allocation for move in tags.shared):
        moves = [move for move in tags.shared if move.access.allocation is shared]
        stores: dict[int, list[Move]] = defaultdict(list)
        for move in (each for each in moves if each.access.op.kind == "store"):
            for array in np.unique(tags.array_of(tags.cells(move.tags))).tolist():
                stores[array].append(move)
        for array, writers in stores.items():
            if array >= 0 and (tile := _tile(focus, array, writers, moves)):
                tiles[array, sum(other == array for other, _ in tiles)] = tile
    return tiles


def _tile(focus: Focus, array: int, writers: list[Move], moves: list[Move]) -> Tile | None:
    tags, writer = focus.tags, writers[0]
    source, shared = tags.arrays[array], writer.access.allocation
    held = np.full(shared.nbytes, NO_CELL)
    for move in reversed(writers):  # so that each byte ends with the first cell that it held
        cells = tags.cells(move.tags)
        mine = tags.array_of(cells) == array
        held[move.places[mine]] = cells[mine]
    filled = np.flatnonzero(held != NO_CELL)
    cells, firsts, sizes = np.unique(held[filled], return_index=True, return_counts=True)
    *leading, columns = tags.index_of(cells, array)
    if leading:
        rows = np.ravel_multi_index(leading, source.shape[:-1])
    else:
        rows, columns = np.divmod(columns, WARP)
    top, left = int(rows.min()), int(columns.min())
    shape = int(rows.max()) - top + 1, int(columns.max()) - left + 1
    if math.prod(shape) > _MOST_CELLS:
        return None
    places = np.full(shape, ABSENT)
    places[rows - top, columns - left] = filled[firsts]
    # A cell that is stored several times has more bytes than an element does.
    itemsize = min(2 ** int(math.log2(sizes.min())), max(source.dtype.itemsize, shared.dtype.itemsize))
    is_result = bool(tags.is_made(writer.tags).any())
    reader = _reader(focus, writer, held, moves)
    return Tile(source, places, (top, left), int(filled[0]), itemsize, is_result, writer, reader)


def _reader(focus: Focus, writer: Move, held: np.ndarray, moves: list[Move]) -> Move | None:
    for move in moves:
        is_later_load = move.access.op.kind == "load" and move.access.step >= writer.access.step
        if is_later_load and (held[move.places] != NO_CELL).any():
            part = move.by(focus.team(WARP)) if move.access.op.agent is Agent.THREAD else move
            if len(part.rows):
                return part
    return None

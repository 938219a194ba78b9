"""Which global cell each byte that one block moves stands for: a forward pass over the data flow.

Each byte gets a *tag*. The first tags number the cells of the global arrays, and a value that comes from one
cell alone keeps its tag. One that is *made* of several, as a product is, gets a new tag when it is put in
shared or local memory. That tag stands for the global cell that the value is stored in at last.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from warpwise.analysis.accesses import among, cells_at, reached
from warpwise.analysis.lineage.graph import DataFlow, Detail, Values
from warpwise.sim.geometry import thread_of
from warpwise.sim.ir import Issue
from warpwise.sim.run import Run
from warpwise.sim.trace import AccessEvent
from warpwise.staging.actions import Action

NO_CELL, _MIXED = -1, -2


@dataclass(frozen=True)
class Move:
    """Some rows of an access, each with a tag for each of its bytes."""

    access: AccessEvent
    rows: np.ndarray
    tags: np.ndarray

    @property
    def threads(self) -> np.ndarray:
        """Numbered within the block."""
        return thread_of(self.access.threads[self.rows])

    @property
    def places(self) -> np.ndarray:
        """The offset of each byte."""
        return self.access.offsets[self.rows, None] + np.arange(self.access.op.width)

    def only(self, chosen: np.ndarray) -> "Move":
        return self if chosen.all() else Move(self.access, self.rows[chosen], self.tags[chosen])

    def by(self, threads: range) -> "Move":
        return self.only(among(self.threads, threads))


class Tags:
    def __init__(self, run: Run, block: int) -> None:
        self.arrays = [each for each in run.allocations if each.space == "global"]
        self.shared: list[Move] = []  # each load from the block's shared memory and store to it, in order
        self.instructions: list[tuple[Issue, list[Move]]] = []  # each that moved data, with its accesses
        self._block = block
        self._starts = np.cumsum([0, *(each.size for each in self.arrays)])
        # The whole cluster is followed, since any of its blocks may fill this one's shared memory.
        cluster = run.geometry.ids(block - block % run.cluster, run.cluster)
        flow = DataFlow.of(run.trace, cluster, Detail.EXACT, grain=1)
        self._tags = np.full(flow.size, NO_CELL, np.int32)
        self._destinations = np.full(flow.size, NO_CELL, np.int32)  # of made tags, counted from `_starts[-1]`
        for _, act in itertools.groupby(flow.values, lambda values: id(values.act)):
            self._follow(list(act))

    def cells(self, tags: np.ndarray) -> np.ndarray:
        """The global cell of each tag, counted through all the arrays, or `NO_CELL`."""
        destinations = self._destinations.take(tags - self._starts[-1], mode="clip")
        return np.where(self.is_made(tags), destinations, tags)

    def array_of(self, cells: np.ndarray) -> np.ndarray:
        """Positions in `arrays`, or -1."""
        return np.searchsorted(self._starts, cells, side="right") - 1

    def commonest_array(self, cells: np.ndarray) -> int | None:
        """The position of the array that most of the cells are in."""
        arrays = self.array_of(cells)
        return int(np.bincount(arrays[arrays >= 0]).argmax()) if (arrays >= 0).any() else None

    def number_of(self, cells: np.ndarray, array: int) -> np.ndarray:
        """Counting from that array's first cell, in row-major order."""
        return cells - self._starts[array]

    def index_of(self, cells: np.ndarray, array: int) -> tuple[np.ndarray, ...]:
        return np.unravel_index(self.number_of(cells, array), self.arrays[array].shape or (1,))

    def is_made(self, tags: np.ndarray) -> np.ndarray:
        """Which tags stand for where a value goes, rather than where it came from."""
        return tags >= self._starts[-1]

    def _follow(self, act: list[Values]) -> None:
        op, moves = act[0].act.op, list[Move]()
        for values in act:
            tags = self._inherited(values)
            if values.part and values.part.event.op.kind != "atomic":
                rows = values.part.rows
                moves.append(Move(values.part.event, rows, tags.reshape(len(rows), -1)))
                self.retag(values, moves)
        if not isinstance(op, Issue):
            moves = [move for move in moves if move.access.allocation.space == "shared"]
        moves = [move.only(reached(move.access)[move.rows] == self._block) for move in moves]
        moves = [move for move in moves if len(move.rows)]
        self.shared += [move for move in moves if move.access.allocation.space == "shared"]
        if moves and isinstance(op, Issue):
            self.instructions.append((op, moves))

    def _inherited(self, values: Values) -> np.ndarray:
        """Gives each byte the tag of its sources, if they agree. A pooled value stands for no cell."""
        tags = self._tags[values.ids].reshape(values.shape)
        if values.kind != "pooled":
            for number, (sources, rows) in enumerate(values.links):
                # Between types of different sizes, a value's first byte stands for it.
                new = self._tags.take(sources if sources.shape[1] == tags.shape[1] else sources[:, :1])
                if number > 0:
                    old = tags[rows]
                    both = np.where((new == old) | (new == NO_CELL), old, _MIXED)
                    new = np.where(old == NO_CELL, new, both)
                tags[rows] = new
        return tags

    def retag(self, values: Values, moves: list[Move]) -> None:
        """Where the last of an act's moves is the start or the end of a tag's life."""
        move, op = moves[-1], values.act.op
        array, tags = move.access.allocation, move.tags
        if array.space == "global":
            cells = self._starts[self.arrays.index(array)] + cells_at(array, move.places)
            if values.kind == "loaded":
                tags[:] = cells
            else:
                self._destinations[tags[self.is_made(tags)] - self._starts[-1]] = cells[self.is_made(tags)]
        elif values.kind == "stored":
            fresh = self._starts[-1] + np.arange(values.ids.start, values.ids.stop).reshape(tags.shape)
            if isinstance(op, Issue) and op.instruction.action is Action.PRODUCT:
                # A sum keeps its tag from product to product, until it has been stored.
                old = moves[0].tags
                is_sum = self.is_made(old).all() and self.cells(old[0, 0]) == NO_CELL
                tags[:] = old if is_sum else fresh
            else:
                np.copyto(tags, fresh, where=tags == _MIXED)

"""Which cell of an input each cell of an output was made from, where that is a single cell."""

from dataclasses import dataclass

import numpy as np

from warpwise.analysis.accesses import cells_at
from warpwise.analysis.focus import Focus
from warpwise.analysis.lineage.graph import Values
from warpwise.analysis.lineage.tags import NO_CELL, Move, Tags
from warpwise.analysis.ownership import MOST_CELLS
from warpwise.sim.allocation import Allocation
from warpwise.sim.run import Run


@dataclass(frozen=True)
class Sources:
    """What one block put in `target`. The arrays have its shape."""

    target: Allocation
    source: Allocation  # the array that most of it came from
    cells: np.ndarray  # the number of a cell of `source`, or `NO_CELL`
    written: np.ndarray


class _Stores(Tags):
    """Also keeps the stores to global memory."""

    def __init__(self, run: Run, block: int) -> None:
        self.stores: list[Move] = []
        super().__init__(run, block)

    def retag(self, values: Values, moves: list[Move]) -> None:
        super().retag(values, moves)
        if values.kind == "stored" and moves[-1].access.allocation.space == "global":
            self.stores.append(moves[-1])


def sources_of(focus: Focus) -> dict[int, Sources]:
    """By the target's position among the global arrays."""
    tags, found = _Stores(focus.run, focus.block), {}
    for position, target in enumerate(tags.arrays):
        if not target.shape or not 0 < target.size <= MOST_CELLS:
            continue
        held, written = np.full(target.size, NO_CELL), np.zeros(target.size, bool)
        for move in (each for each in tags.stores if each.access.allocation is target):
            cells = cells_at(target, move.places)
            held[cells], written[cells] = np.where(tags.is_made(move.tags), NO_CELL, move.tags), True
        if (array := tags.commonest_array(held)) is not None:
            source = tags.arrays[array]
            cells = np.where(tags.array_of(held) == array, tags.number_of(held, array), NO_CELL)
            found[position] = Sources(
                target, source, cells.reshape(target.shape), written.reshape(target.shape)
            )
    return found

"""How one block of a tiled kernel brings its inputs into shared memory, round by round, and reuses them."""

from dataclasses import dataclass, field

import numpy as np

from warpwise.analysis.accesses import cells_at, locate
from warpwise.analysis.flow import Panel, stages_of
from warpwise.analysis.focus import Focus
from warpwise.analysis.lineage.slices import Accesses, Slicer
from warpwise.sim.allocation import Allocation

Place = tuple[Allocation, int]  # an array, and the number of a cell in it


@dataclass
class Tile:
    """A shared array as it stands at a barrier."""

    panel: Panel
    origins: dict[int, Place] = field(default_factory=dict)  # for each cell just copied from global memory

    def copied_from(self, array: Allocation) -> list[int]:
        return [cell for source, cell in self.origins.values() if source is array]


@dataclass(frozen=True)
class Service:
    """What becomes of one value that is copied into a tile."""

    tile: Tile
    cell: int
    readers: int  # how many threads read it there
    outputs: dict[Allocation, np.ndarray]  # the cells that it goes into


class Tiling:
    """A *round* is a stretch between barriers in which the block copies global memory to shared memory."""

    def __init__(self, focus: Focus) -> None:
        stages = stages_of(focus)
        self.inputs = [panel for stage in stages if stage.kind == "inputs" for panel in stage.panels]
        self.outputs = [panel for stage in stages if stage.kind == "outputs" for panel in stage.panels]
        shared = [[each for each in stage.panels if each.block == focus.block] for stage in stages]
        self.tiles = [Tile(panel) for panels in shared for panel in panels]
        self._find_origins(focus)
        by_phase = [[tile for tile in self.tiles if tile.panel in panels] for panels in shared]
        self.rounds = [tiles for tiles in by_phase if any(it.origins or it.panel.marks for it in tiles)]
        self.accesses, self.slicer = Accesses.by_block(focus.run, focus.block), Slicer(focus.run, focus.block)

    def _find_origins(self, focus: Focus) -> None:
        tags = focus.tags
        tiles = {(each.panel.allocation, each.panel.phase): each for each in self.tiles}
        for move in tags.shared:
            array = move.access.allocation
            tile = tiles.get((array, int(move.access.phases[move.rows[0]])))
            if tile is None or move.access.op.kind == "load":
                continue
            firsts = slice(None), slice(None, None, array.dtype.itemsize)  # the first byte of each cell
            cells, sources = cells_at(array, move.places[firsts]).ravel(), move.tags[firsts].ravel()
            which = np.where(tags.is_made(sources), -1, tags.array_of(sources))
            for cell in cells.tolist():
                tile.origins.pop(cell, None)
            for number in np.unique(which[which >= 0]).tolist():
                source, chosen = tags.arrays[number], which == number
                places = [(source, each) for each in tags.number_of(sources[chosen], number).tolist()]
                tile.origins.update(zip(cells[chosen].tolist(), places, strict=True))

    @property
    def stores(self) -> Accesses:
        """To the outputs."""
        return self.accesses.writing(*(each.allocation for each in self.outputs))

    def service(self, tile: Tile, cell: int) -> Service:
        array = tile.panel.allocation
        ahead = self.slicer.ahead(self.accesses.writing(array, phase=tile.panel.phase).at(cell))
        outputs = {each.allocation: np.unique(ahead.writing(each.allocation).cells) for each in self.outputs}
        return Service(tile, cell, len(np.unique(ahead.reading(array).at(cell).threads)), outputs)


def marked_place(focus: Focus, panels: list[Panel]) -> Place | None:
    """The cell that is asked about, or else the one at fault, if it is in one of these arrays."""
    return locate(focus.marked[-1], [each.allocation for each in panels]) if focus.marked else None

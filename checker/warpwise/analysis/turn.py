"""The way that one warp moves data from an input to an output, through shared memory if it uses any."""

from dataclasses import dataclass

import numpy as np

from warpwise.analysis.focus import Focus
from warpwise.analysis.lineage.slices import Accesses
from warpwise.analysis.reuse import Tiling, marked_place
from warpwise.hardware import WARP
from warpwise.sim.allocation import Allocation
from warpwise.sim.geometry import warp_of


@dataclass(frozen=True)
class Hop:
    """One store by a warp, and the load that brought it the values, if there is one."""

    load: Accesses
    store: Accesses


def followed_warp(focus: Focus, tiling: Tiling) -> int:
    """Unless a thread is followed, one of those that read most, though not the first, which is at an edge."""
    if focus.threads:
        return warp_of(focus.threads[0])
    readers = [tiling.accesses.reading(each.allocation).threads for each in tiling.inputs]
    threads = np.concatenate([*readers, focus.run.geometry.ids(focus.block, 1)])
    warps, counts = np.unique(warp_of(threads), return_counts=True)
    busiest = warps[counts == counts.max()]
    return int(busiest[len(busiest) // 3])


def hops_of(focus: Focus, tiling: Tiling, warp: int) -> list[Hop]:
    """Into shared memory and out of it; or one hop, straight from an input to an output."""
    own = tiling.accesses.by(warp * WARP + np.arange(WARP, dtype=np.int64))
    inputs = [each.allocation for each in tiling.inputs]
    shared = list(dict.fromkeys(each.panel.allocation for each in tiling.tiles))
    marked = marked_place(focus, [*tiling.outputs, *(each.panel for each in tiling.tiles)])

    def hop(targets: list[Allocation], sources: list[Allocation]) -> Hop | None:
        """The store that reaches the marked cell, or else the first that has something from a source."""
        stores = own.writing(*targets)
        if marked and (reaching := stores.writing(marked[0]).at(marked[1])):
            chosen = reaching.only(-1)
        else:
            fed = tiling.slicer.ahead(own.reading(*sources))
            chosen = (fed.by(own.threads).writing(*targets) or stores).only(0)
        store = Accesses({event: own.rows[event] for event in chosen.rows})
        loads = tiling.slicer.behind(store).by(own.threads).reading(*sources)
        return Hop(loads.only(-1), store) if store else None

    outputs = [each.allocation for each in tiling.outputs]
    return [each for each in (hop(shared, inputs), hop(outputs, shared + inputs)) if each]


def direction(array: Allocation, cells: np.ndarray) -> str:
    """How the cells of a warp's lanes lie, in words that go before the array's name."""
    if len(np.unique(cells)) == 1:
        return "one cell of"
    if len(array.shape) == 1:
        steps = np.unique(abs(np.diff(cells)))
        if len(steps) > 1:
            return "here and there in"
        return "along" if steps[0] == 1 else f"cells {steps[0]} apart in"
    rows, columns = (len(np.unique(each)) for each in np.divmod(cells, array.shape[-1]))
    if rows == 1:
        return "along a row of"
    return "down a column of" if columns == 1 else f"in {rows} rows of"

"""Slices of one block's data flow, from access to access: what a value came from, and what it went into."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from warpwise.analysis.accesses import cells_of
from warpwise.analysis.lineage.graph import DataFlow, Detail, Values
from warpwise.sim.allocation import Allocation
from warpwise.sim.geometry import block_of
from warpwise.sim.run import Run
from warpwise.sim.trace import AccessEvent


@dataclass(frozen=True)
class Accesses:
    """Some threads' parts in some accesses."""

    rows: dict[AccessEvent, np.ndarray]  # in order of time, the positions of those threads in each

    @classmethod
    def by_block(cls, run: Run, block: int) -> "Accesses":
        """All that it does in global and shared memory."""
        events = (each for each in run.trace.accesses() if each.allocation.space in ("global", "shared"))
        rows = {each: np.flatnonzero(block_of(each.threads) == block) for each in events}
        return cls({event: some for event, some in rows.items() if len(some)})

    def __bool__(self) -> bool:
        return bool(self.rows)

    def reading(self, *arrays: Allocation) -> "Accesses":
        return self._of(arrays, loads=True)

    def writing(self, *arrays: Allocation, phase: int | None = None) -> "Accesses":
        rows = self._of(arrays, loads=False).rows.items()
        return Accesses({event: some for event, some in rows if phase in (None, event.phases[some[0]])})

    def at(self, cells: int | np.ndarray) -> "Accesses":
        rows = self.rows.items()
        return self._where({event: np.isin(cells_of(event, it), cells).any(axis=1) for event, it in rows})

    def by(self, threads: int | np.ndarray) -> "Accesses":
        return self._where({event: np.isin(event.threads[it], threads) for event, it in self.rows.items()})

    def only(self, position: int) -> "Accesses":
        """One access, counted in order of time. There may be none."""
        return Accesses(dict([list(self.rows.items())[position]] if self.rows else []))

    @property
    def cells(self) -> np.ndarray:
        """In order of time and then of thread, with repeats."""
        return _joined([cells_of(event, rows).ravel() for event, rows in self.rows.items()])

    @property
    def threads(self) -> np.ndarray:
        """Their ids, in order of time, with repeats."""
        return _joined([event.threads[rows] for event, rows in self.rows.items()])

    def _of(self, arrays: tuple[Allocation, ...], loads: bool) -> "Accesses":
        events = (each for each in self.rows if each.allocation in arrays)
        return Accesses({each: self.rows[each] for each in events if (each.op.kind == "load") == loads})

    def _where(self, chosen: dict[AccessEvent, Any]) -> "Accesses":
        return Accesses({event: self.rows[event][mask] for event, mask in chosen.items() if mask.any()})


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty(0, np.int64), *arrays])


class Slicer:
    """Each slice includes the accesses that it starts from."""

    def __init__(self, run: Run, block: int) -> None:
        self._flow = DataFlow.of(run.trace, run.geometry.ids(block, 1), Detail.EXACT)

    def behind(self, start: Accesses) -> Accesses:
        """The loads and stores that these values have passed through."""
        inside = self._ids_of(start)
        for values in reversed(self._flow.values):
            if inside[values.ids].any():
                used = np.logical_or.reduce(inside[values.ids].reshape(values.shape), axis=1)
                for link in values.links:
                    inside[link.sources[used[link.rows]]] = True
        return self._accesses_of(inside)

    def ahead(self, start: Accesses) -> Accesses:
        """The loads and stores of whatever is made from these values."""
        inside = self._ids_of(start)
        for values in self._flow.values:
            own = inside[values.ids].reshape(values.shape)
            for link in values.links:
                own[np.arange(len(own))[link.rows][inside[link.sources].any(axis=1)]] = True
        return self._accesses_of(inside)

    def _ids_of(self, accesses: Accesses) -> np.ndarray:
        inside = np.zeros(self._flow.size, bool)
        for values in self._flow.values:
            if values.part and values.part.event in accesses.rows:
                _by_thread(values, inside)[np.isin(values.part.rows, accesses.rows[values.part.event])] = True
        return inside

    def _accesses_of(self, inside: np.ndarray) -> Accesses:
        rows = {}
        for values in self._flow.values:
            if values.part and values.part.event.allocation.space != "local" and inside[values.ids].any():
                rows[values.part.event] = values.part.rows[_by_thread(values, inside).any(axis=1)]
        return Accesses(rows)


def _by_thread(values: Values, flags: np.ndarray) -> np.ndarray:
    """A view of the flags of an access's values, with a row for each thread."""
    assert values.part
    return flags[values.ids].reshape(len(values.part.rows), -1)

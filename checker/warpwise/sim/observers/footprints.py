"""Notes which bytes of global memory each line reads and writes, to compare a launch with work beside it."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from warpwise.diagnostics.site import Site
from warpwise.sim.allocation import Allocation
from warpwise.sim.ir import AccessKind
from warpwise.sim.state.events import Accessed
from warpwise.sim.state.machine import Machine
from warpwise.sim.state.memory import Memory


class Spans(NamedTuple):
    """Stretches of addresses, in order, none of which touch."""

    starts: np.ndarray
    stops: np.ndarray

    @classmethod
    def one(cls, address: int, nbytes: int) -> Self:
        return cls(np.array([address], np.int64), np.array([address + nbytes], np.int64))

    @classmethod
    def where(cls, chosen: np.ndarray, address: int, cell_bytes: int) -> Self:
        """The cells that are chosen, of those from that address on."""
        edges = address + np.int64(cell_bytes) * np.flatnonzero(np.diff(chosen, prepend=False, append=False))
        return cls(edges[::2], edges[1::2])

    def first_shared(self, other: "Spans") -> int | None:
        """The lowest address that is in both."""
        if self.stops[-1] <= other.starts[0] or other.stops[-1] <= self.starts[0]:
            return None
        # For each of these stretches, the first of the other's that ends after its start.
        nearest = np.searchsorted(other.stops, self.starts, side="right").clip(max=len(other.stops) - 1)
        starts = np.maximum(self.starts, other.starts[nearest])
        shared = starts < np.minimum(self.stops, other.stops[nearest])
        return int(starts[shared.argmax()]) if shared.any() else None


class Footprint(NamedTuple):
    allocation: Allocation
    site: Site
    kind: AccessKind
    spans: Spans


class _Cells:
    """A set of a memory's cells. Its ends are kept, so that a small launch costs little in a large array."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._chosen = np.zeros(memory.cells, bool)
        self._start, self._stop = memory.cells, 0

    def add(self, cells: np.ndarray) -> None:
        self._chosen[cells] = True
        self._start, self._stop = min(self._start, int(cells.min())), max(self._stop, int(cells.max()) + 1)

    def spans(self) -> Spans:
        address = self._memory.address + self._start * self._memory.cell_bytes
        return Spans.where(self._chosen[self._start : self._stop], address, self._memory.cell_bytes)


class Footprints:
    def __init__(self) -> None:
        self._reached: dict[tuple[Allocation, Site, AccessKind], _Cells] = {}

    def watch(self, machine: Machine) -> None:
        machine.on(Accessed, self._accessed)

    def _accessed(self, event: Accessed) -> None:
        access = event.access
        if access.memory.space == "global" and len(access.cells):
            key = access.allocation, access.op.site, access.op.kind
            if key not in self._reached:
                self._reached[key] = _Cells(access.memory)
            self._reached[key].add(access.cells)

    def __iter__(self) -> Iterator[Footprint]:
        return (Footprint(*key, cells.spans()) for key, cells in self._reached.items())

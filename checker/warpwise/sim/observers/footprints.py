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
        return cls(np.array([address]), np.array([address + nbytes]))

    @classmethod
    def where(cls, chosen: np.ndarray, address: int, cell_bytes: int) -> Self:
        """The cells that are chosen, of those from that address on."""
        edges = address + cell_bytes * np.flatnonzero(np.diff(chosen, prepend=False, append=False))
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


class Footprints:
    def __init__(self) -> None:
        self._reached: dict[tuple[Allocation, Memory, Site, AccessKind], np.ndarray] = {}

    def watch(self, machine: Machine) -> None:
        machine.on(Accessed, self._accessed)

    def _accessed(self, event: Accessed) -> None:
        access = event.access
        if access.memory.space == "global" and len(access.cells):
            key = access.allocation, access.memory, access.op.site, access.op.kind
            if key not in self._reached:
                self._reached[key] = np.zeros(access.memory.cells, bool)
            self._reached[key][access.cells] = True

    def __iter__(self) -> Iterator[Footprint]:
        for (allocation, memory, site, kind), cells in self._reached.items():
            yield Footprint(allocation, site, kind, Spans.where(cells, memory.address, memory.cell_bytes))

"""Remembers every access of one kind that a later access might still race with."""

import numpy as np

from warpwise.sim.machine.ordering import Ordering
from warpwise.sim.machine.stamps import ID_BITS, ID_MASK

_MAX_PENDING = 1 << 20
_PAIRS_AT_ONCE = 1 << 18


class Visitors:
    """Each cell has the stamp of its last visitor. Other threads' earlier visits wait in an overflow list.

    A *horizon* is a time before which everything is over for everyone who can reach this memory.
    """

    def __init__(self, cells: int, by_blocks: bool) -> None:
        self._by_blocks = by_blocks
        """Only barriers order this kernel, so a visit's first and last thread stand for all at a cell."""
        self.last = np.zeros(cells, np.int64)
        self.latest = 0
        self._crowded = np.zeros(cells, bool)
        self._overflow: list[tuple[np.ndarray, np.ndarray]] = []
        # Most reads are followed by a barrier before any write, so filing them is put off.
        self._pending: list[tuple[np.ndarray, np.ndarray, int]] = []
        self._pending_size = 0

    def add_later(self, cells: np.ndarray, threads: np.ndarray, time: int, horizon: int) -> None:
        if self.latest < horizon:
            self._forget()
        self._pending.append((cells, threads, time))
        self._pending_size += len(cells) + 64
        self.latest = time
        if self._pending_size > _MAX_PENDING:
            self.settle(horizon)

    def add(self, cells: np.ndarray, threads: np.ndarray, time: int, horizon: int | None) -> np.ndarray:
        """File these visits. Returns the positions that share a cell with another of them.

        With no horizon they replace the earlier visits, which must all happen before them.
        """
        old = self.last[cells] if horizon is not None else None
        if horizon is None and self._overflow and self._crowded[cells].any():
            self._crowded[cells] = False
            kept_cells, stamps = self._gather()
            kept = self._crowded[kept_cells]
            self._overflow = [(kept_cells[kept], stamps[kept])]
        stamps = threads | time << ID_BITS
        self.last[cells] = stamps
        self.latest = max(self.latest, time)
        displaced = self.last[cells] != stamps
        if old is not None and horizon is not None and old.max() >> ID_BITS >= horizon:
            self._keep(cells, old, ~displaced & (old >> ID_BITS >= horizon) & (old & ID_MASK != threads))
        twins = np.flatnonzero(displaced)
        if self._by_blocks and len(twins):
            final = self.last[cells]
            self.last[cells[::-1]] = stamps[::-1]
            displaced &= self.last[cells] == stamps
            self.last[cells] = final
        self._keep(cells, stamps, displaced)
        return twins

    def settle(self, horizon: int) -> None:
        for cells, threads, time in self._pending:
            if time >= horizon:
                self.add(cells, threads, time, horizon)
        self._pending, self._pending_size = [], 0

    def recent(self, cells: np.ndarray, horizon: int) -> bool:
        """Whether any of these cells was visited since the horizon."""
        if self.latest < horizon:
            return False
        self.settle(horizon)
        return bool(self.last[cells].max() >> ID_BITS >= horizon)

    def conflict(self, cells: np.ndarray, lanes: np.ndarray, ordering: Ordering) -> tuple[int, int] | None:
        """The first position whose lane is not ordered after a visit to its cell, and that visit's stamp."""
        stamps = self.last[cells]
        ordered = ordering.before(stamps, lanes)
        if not ordered.all():
            return int(ordered.argmin()), int(stamps[ordered.argmin()])
        crowded = np.flatnonzero(self._crowded[cells]) if self._overflow else ()
        if not len(crowded):
            return None
        kept_cells, kept = self._gather()
        starts = np.searchsorted(kept_cells, cells[crowded])
        counts = np.searchsorted(kept_cells, cells[crowded], side="right") - starts
        chunk = max(1, _PAIRS_AT_ONCE // max(int(counts.max()), 1))
        for part in (slice(first, first + chunk) for first in range(0, len(crowded), chunk)):
            positions = crowded[part].repeat(counts[part])
            skips = (starts[part] - counts[part].cumsum() + counts[part]).repeat(counts[part])
            stamps = kept[np.arange(len(positions)) + skips]
            ordered = ordering.before(stamps, lanes[positions])
            if not ordered.all():
                return int(positions[ordered.argmin()]), int(stamps[ordered.argmin()])
        return None

    def keep_only_last(self, horizon: int) -> None:
        """For when the visitors' blocks are finished, and nothing can be ordered after any of them."""
        self.settle(horizon)
        self._forget()

    def _forget(self) -> None:
        for cells, _ in self._overflow:
            self._crowded[cells] = False
        self._overflow, self._pending, self._pending_size = [], [], 0

    def _keep(self, cells: np.ndarray, stamps: np.ndarray, chosen: np.ndarray) -> None:
        if chosen.any():
            self._overflow.append((cells[chosen], stamps[chosen]))
            self._crowded[cells[chosen]] = True
            if len(self._overflow) > 256:
                self._gather()

    def _gather(self) -> tuple[np.ndarray, np.ndarray]:
        """The overflow sorted by cell, with only each thread's latest visit to each."""
        if len(self._overflow) > 1 or np.any(np.diff(self._overflow[0][0]) < 0):
            cells, stamps = map(np.concatenate, zip(*self._overflow, strict=True))
            order = np.lexsort((stamps, stamps & ID_MASK, cells))
            cells, stamps = cells[order], stamps[order]
            final = (np.diff(cells, append=-1) != 0) | (np.diff(stamps & ID_MASK, append=-1) != 0)
            self._overflow = [(cells[final], stamps[final])]
        return self._overflow[0]

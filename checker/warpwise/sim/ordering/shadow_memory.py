"""Shadow memory: for each cell, the accesses that a later one might still race with.

Each cell has the epoch of its last access. Where other threads' accesses matter too, as when many read one
cell, the cell is *crowded* and those wait in an overflow list. Accesses older than `horizon` happen before
every thread's next one, so they cannot race and are dropped.
"""

import numpy as np

from warpwise.sim.ordering.epochs import actor_of, make_epoch, time_of
from warpwise.sim.ordering.happens_before import HappensBefore
from warpwise.staging.threads import Agent

# These bound the memory that the lists and their comparisons take.
_MAX_PENDING_CELLS = 1 << 22  # room for the loads between two barriers of a product with 32×32 tiles
_CELLS_PER_ENTRY = 64
_MAX_OVERFLOW_PIECES = 256
_PAIRS_AT_ONCE = 1 << 18
Clash = tuple[int, int]  # a position in a new access, and the epoch of an earlier one to the same cell


class ShadowMemory:
    """For one kind of access to one memory."""

    def __init__(self, cells: int, barriers_only: bool) -> None:
        self._barriers_only = barriers_only
        self.last = np.zeros(cells, np.int64)
        self._latest_time = 0
        self._crowded = np.zeros(cells, bool)
        self._overflow: list[tuple[np.ndarray, np.ndarray]] = []  # pieces of a list of cells and their epochs
        self._pending: list[tuple[np.ndarray, np.ndarray, int, Agent]] = []
        self._pending_cells = 0

    def add_later(self, cells: np.ndarray, ids: np.ndarray, time: int, agent: Agent, horizon: int) -> None:
        """`add`, put off until someone asks: most reads fall behind the horizon before any write comes."""
        if self._latest_time < horizon:
            self._drop_all_but_last()
        self._pending.append((cells, ids, time, agent))
        self._pending_cells += len(cells) + _CELLS_PER_ENTRY
        self._latest_time = time
        if self._pending_cells > _MAX_PENDING_CELLS:
            self._add_pending(horizon)

    def add(self, cells: np.ndarray, epochs: np.ndarray, horizon: int) -> None:
        """Remember one access by many threads, beside the earlier ones."""
        old = self.last[cells]
        displaced = self._set_last(cells, epochs)
        still_live = old >= make_epoch(horizon, 0)
        if np.count_nonzero(still_live):
            by_another = actor_of(old) != actor_of(epochs)
            self._keep(cells, old, ~displaced & still_live & by_another)
        self._keep_displaced(cells, epochs, displaced)

    def replace(self, cells: np.ndarray, epochs: np.ndarray) -> np.ndarray:
        """Remember one access in place of the earlier ones, which must all happen before it.

        Returns the positions whose cell comes again later in `cells`.
        """
        if self._overflow and self._crowded[cells].any():
            self._crowded[cells] = False
            kept_cells, kept_epochs = self._sorted_overflow()
            staying = self._crowded[kept_cells]
            self._overflow = [(kept_cells[staying], kept_epochs[staying])]
        displaced = self._set_last(cells, epochs)
        self._keep_displaced(cells, epochs, displaced)
        return np.flatnonzero(displaced)

    def recent(self, cells: np.ndarray, horizon: int) -> bool:
        """Whether any of these cells has been accessed since the horizon."""
        if self._latest_time < horizon:
            return False
        self._add_pending(horizon)
        return bool(np.count_nonzero(self.last[cells] >= make_epoch(horizon, 0)))

    def unordered(self, cells: np.ndarray, threads: np.ndarray, ordering: HappensBefore) -> Clash | None:
        """The first position whose thread is not ordered after an access to its cell."""
        epochs = self.last[cells]
        ordered = ordering.before(epochs, threads)
        if np.count_nonzero(ordered) < len(ordered):
            return int(ordered.argmin()), int(epochs[ordered.argmin()])
        if not (self._overflow and self._crowded[cells].any()):
            return None
        # Pair each crowded position with every overflow entry of its cell, some positions at a time.
        crowded = np.flatnonzero(self._crowded[cells])
        kept_cells, kept_epochs = self._sorted_overflow()
        starts = np.searchsorted(kept_cells, cells[crowded])
        counts = np.searchsorted(kept_cells, cells[crowded], side="right") - starts
        at_once = max(1, _PAIRS_AT_ONCE // max(int(counts.max()), 1))
        for first in range(0, len(crowded), at_once):
            part = slice(first, first + at_once)
            positions = crowded[part].repeat(counts[part])
            first_pairs = counts[part].cumsum() - counts[part]
            entries = np.arange(len(positions)) + (starts[part] - first_pairs).repeat(counts[part])
            epochs = kept_epochs[entries]
            ordered = ordering.before(epochs, threads[positions])
            if not ordered.all():
                return int(positions[ordered.argmin()]), int(epochs[ordered.argmin()])
        return None

    def keep_only_last(self) -> None:
        """For when nothing later can be ordered after any of these accesses, so that one does for all."""
        self._add_pending(horizon=1)
        self._drop_all_but_last()

    def _set_last(self, cells: np.ndarray, epochs: np.ndarray) -> np.ndarray:
        """Returns which positions lost their place to another thread with the same cell."""
        self.last[cells] = epochs
        if len(epochs):
            self._latest_time = max(self._latest_time, time_of(int(epochs[0])))
        return self.last[cells] != epochs

    def _keep_displaced(self, cells: np.ndarray, epochs: np.ndarray, displaced: np.ndarray) -> None:
        if self._barriers_only and np.count_nonzero(displaced):
            # Whoever is ordered after a cell's first thread and its last is ordered after all between them.
            # Writing in reverse finds the first.
            last = self.last[cells]
            self.last[cells[::-1]] = epochs[::-1]
            displaced = displaced & (self.last[cells] == epochs)
            self.last[cells] = last
        self._keep(cells, epochs, displaced)

    def _keep(self, cells: np.ndarray, epochs: np.ndarray, chosen: np.ndarray) -> None:
        if np.count_nonzero(chosen):  # which is several times as quick as `any` for a small group
            self._overflow.append((cells[chosen], epochs[chosen]))
            self._crowded[cells[chosen]] = True
            if len(self._overflow) > _MAX_OVERFLOW_PIECES:
                self._sorted_overflow()

    def _add_pending(self, horizon: int) -> None:
        for cells, ids, time, agent in self._pending:
            if time >= horizon:
                self.add(cells, make_epoch(time, ids, agent), horizon)
        self._pending, self._pending_cells = [], 0

    def _drop_all_but_last(self) -> None:
        for cells, _ in self._overflow:
            self._crowded[cells] = False
        self._overflow, self._pending, self._pending_cells = [], [], 0

    def _sorted_overflow(self) -> tuple[np.ndarray, np.ndarray]:
        """The overflow in one piece, sorted by cell, with only each actor's latest access to each."""
        cells = self._overflow[0][0]
        if len(self._overflow) > 1 or (cells[1:] < cells[:-1]).any():
            cells, epochs = map(np.concatenate, zip(*self._overflow, strict=True))
            order = np.lexsort((epochs, actor_of(epochs), cells))
            cells, epochs = cells[order], epochs[order]
            is_latest = (np.diff(cells, append=-1) != 0) | (np.diff(actor_of(epochs), append=-1) != 0)
            self._overflow = [(cells[is_latest], epochs[is_latest])]
        return self._overflow[0]

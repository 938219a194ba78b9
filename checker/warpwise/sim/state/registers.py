"""The registers of a batch's threads."""

import numpy as np

from warpwise.sim.geometry import Batch, lane_of, position_in
from warpwise.sim.numeric import I32
from warpwise.sim.values import Scalar, Vector


class Registers(dict[str, Vector]):
    """The running group's registers, each with an entry for each of its threads.

    A register is fetched from the whole batch's when it is first read, and saved there when the group pauses.
    Vectors are never changed in place, so they can be shared.
    """

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.threads = batch.everyone
        self.changed: set[str] = set()
        self._saved: dict[str, Vector] = {}

    def __missing__(self, name: str) -> Vector:
        if name not in self._saved:
            self._saved[name] = _special_register(self.batch, name)
        saved = self._saved[name]
        self[name] = self.batch.pick(saved, self.threads) if saved.ndim else saved
        return self[name]

    def holds(self, name: str) -> bool:
        """Whether it can be read. Those whose names begin with `%` are filled by the hardware."""
        return name in self or name in self._saved or name.startswith("%")

    def per_thread(self, operand: Scalar) -> np.ndarray:
        return self.spread(operand.evaluate(self))

    def spread(self, value: Vector) -> np.ndarray:
        """`value` with an entry for each running thread, even if they all agree."""
        return value if value.ndim else np.full(len(self.threads), value)

    def save(self, live: frozenset[str]) -> None:
        """Keep the running group's changes to these registers, before another group runs."""
        batch, threads = self.batch, self.threads
        for name in self.changed & live:
            value, old = self[name], self._saved.get(name)
            nobody_needs_old = old is None or len(threads) == batch.living
            if len(threads) == batch.size or (not value.ndim and nobody_needs_old):
                self._saved[name] = value
            elif old is not value:
                merged = np.zeros(batch.size, value.dtype) if old is None else np.full(batch.size, old)
                merged[threads] = value
                self._saved[name] = merged
        self.changed.clear()

    def switch(self, threads: np.ndarray) -> None:
        if threads is not self.threads:
            self.threads = threads
            self.clear()


def _special_register(batch: Batch, name: str) -> Vector:
    """One that the hardware fills: `%lane`, or `%thread`, `%block` or `%grid` with an axis, as `%grid.0`."""
    if name == "%lane":
        return lane_of(batch.ids).astype(I32)
    kind, axis = name[:-2], int(name[-1])
    geometry = batch.geometry
    threads = position_in(geometry.block, np.arange(geometry.block_threads))[axis]
    blocks = position_in(geometry.grid, batch.numbers)[axis]
    if kind == "%thread":
        return np.tile(threads.astype(I32), batch.blocks)
    if kind == "%block":
        return blocks.astype(I32).repeat(geometry.block_threads)
    return (blocks[:, None] * geometry.block[axis] + threads).ravel()

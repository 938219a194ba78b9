"""How many of a launch's blocks the card runs at once, and what keeps it from running more."""

from dataclasses import dataclass

from warpwise.hardware import H100, H100_CAPABILITY, H100_MULTIPROCESSORS, MULTIPROCESSORS, ceil_div
from warpwise.sim.geometry import Geometry

_SM = MULTIPROCESSORS[H100_CAPABILITY]


@dataclass(frozen=True)
class Occupancy:
    geometry: Geometry
    shared_bytes: int
    registers: int | None = None  # for each thread. Only the compiler knows these two.
    stack_bytes: int | None = None

    @property
    def blocks_per_sm(self) -> int:
        """How many a multiprocessor (SM) has room for."""
        return _SM.resident_blocks(self.geometry.block_threads, self.shared_bytes, self.registers or 1)

    @property
    def blocks_at_once(self) -> int:
        """How many the busiest SM really has, which is fewer in a small grid."""
        return min(self.blocks_per_sm, ceil_div(self.geometry.blocks, H100_MULTIPROCESSORS))

    @property
    def warps_at_once(self) -> int:
        return self.blocks_at_once * self.geometry.block_warps

    @property
    def share(self) -> float:
        """Of the busiest SM's places for warps, the share that is filled."""
        return self.warps_at_once / _SM.warps

    @property
    def resident(self) -> int:
        """How many blocks the whole card has room for: one *wave*."""
        return self.blocks_per_sm * H100_MULTIPROCESSORS

    @property
    def waves(self) -> int:
        return ceil_div(self.geometry.blocks, self.resident)

    @property
    def last_wave(self) -> float:
        """How full it is."""
        return self.geometry.blocks / self.resident - (self.waves - 1)

    @property
    def cap(self) -> str | None:
        """What keeps places empty, if any are: "grid", "registers", "shared memory" or "block size"."""
        threads = self.geometry.block_threads
        if self.blocks_at_once < self.blocks_per_sm:
            return "grid"
        if self.blocks_per_sm < _SM.resident_blocks(threads, self.shared_bytes):
            return "registers"
        if self.blocks_per_sm < _SM.resident_blocks(threads, 0):
            return "shared memory"
        return "block size" if self.share < 1 else None

    @property
    def l1_bytes(self) -> int:
        """The L1 cache has what shared memory leaves."""
        return max(H100.l1_bytes - self.blocks_at_once * self.shared_bytes, H100.l1_bytes // 10)

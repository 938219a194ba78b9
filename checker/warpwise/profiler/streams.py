"""The sectors that a batch of the sample touches, in the order in which a multiprocessor (SM) would see them.

The blocks are dealt out in *groups* as large as an SM holds at once. An SM's groups follow one another.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from warpwise.hardware import SECTOR, ceil_div
from warpwise.profiler.occupancy import Occupancy
from warpwise.profiler.reuse import distinct
from warpwise.sim import ir
from warpwise.sim.sampling.sample import Round

SECTOR_BITS, _ARRAY_BITS = 36, 10  # A key is an SM's number, then an array's, then a sector's.
_MOST_ADDRESSES = 1_000_000  # A larger batch is thinned to its first few groups.


@dataclass(frozen=True)
class Stream:
    """Each array has an entry for each sector of each access. Warps that want one together ask once."""

    keys: np.ndarray
    steps: np.ndarray  # the number of the access
    clock: np.ndarray
    weights: np.ndarray
    op_numbers: np.ndarray
    ops: list[ir.Access]
    nbytes: np.ndarray  # for each of those, the weighted bytes that its lanes want here
    crowd: float  # the blocks on an SM for each in a group: above 1 if the batch is too small for one

    @classmethod
    def of(cls, batch: Round, occupancy: Occupancy) -> Self:
        together = min(occupancy.blocks_at_once, len(batch.blocks))
        group_warps = together * occupancy.geometry.block_warps
        groups = ceil_div(len(batch.blocks), together) * min(_MOST_ADDRESSES / batch.tally.touched, 1)
        arrays = list(dict.fromkeys(touch.memory for touch in batch.tally.touches))
        ops = {
            op: number for number, op in enumerate(dict.fromkeys(touch.op for touch in batch.tally.touches))
        }
        # An operation that only later groups make is followed there.
        first_warp = {touch.op: touch.warps[0] for touch in reversed(batch.tally.touches)}
        parts, nbytes = [], np.zeros(len(ops))
        for touch in batch.tally.touches:
            group = touch.warps // group_warps
            kept = group < max(groups, first_warp[touch.op] // group_warps + 1)
            owners = group[kept] << _ARRAY_BITS | arrays.index(touch.memory)
            parts.append(distinct(owners << SECTOR_BITS | touch.addresses[kept] // SECTOR))
            nbytes[ops[touch.op]] += touch.weight * touch.op.width * np.count_nonzero(kept)

        keys = np.concatenate(parts)
        group = keys >> SECTOR_BITS + _ARRAY_BITS
        order = np.argsort(group, kind="stable")
        keys += (group // occupancy.waves - group) << SECTOR_BITS + _ARRAY_BITS  # from the group to its SM
        steps = np.arange(len(parts)).repeat([len(part) for part in parts])[order]
        weights = np.array([touch.weight for touch in batch.tally.touches])[steps]
        clock = _clock(weights, np.array([touch.skips for touch in batch.tally.touches])[steps])
        op_numbers = np.array([ops[touch.op] for touch in batch.tally.touches])[steps]
        return cls(
            keys[order],
            steps,
            clock,
            weights,
            op_numbers,
            list(ops),
            nbytes,
            occupancy.blocks_at_once / together,
        )

    def where(self, chosen: list[bool]) -> np.ndarray:
        """From something true or false of each operation, the same for each entry."""
        return np.array(chosen)[self.op_numbers]

    def totals(self, amounts: np.ndarray | float) -> np.ndarray:
        """By operation."""
        return np.bincount(self.op_numbers, self.weights * amounts, len(self.ops))


def _clock(weights: np.ndarray, skips: np.ndarray) -> np.ndarray:
    """It ticks for each entry. At each skip it jumps by as many as the entries so far have stood for."""
    positions = np.arange(len(weights))
    stood_for = np.cumsum(weights - 1) - (weights - 1)
    latest_skip = np.maximum.accumulate(np.where(np.diff(skips, prepend=-1) != 0, positions, 0))
    return positions + stood_for[latest_skip]

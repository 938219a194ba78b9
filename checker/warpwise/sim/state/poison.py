"""Poison marks the values that could be anything, and travels with them, as in LLVM's MemorySanitizer.

Unwritten memory, an unassigned variable and a shuffle from an absent lane all give such a value. Right
kernels compute with them and drop the result, so poison is a fault only where it is used.

A defined value's poison is 0. Any other holds its *origin*, in one integer: `source | thread | detail`.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from warpwise.sim.allocation import Allocation
from warpwise.sim.ir import Op
from warpwise.sim.values import Vector

UNWRITTEN = -1  # the poison of a cell that nothing has been stored in, which gets an origin when read
_DETAIL_BITS, _THREAD_BITS = 31, 19


class Origin(NamedTuple):
    op: Op
    allocation: Allocation | None
    thread: int
    detail: int  # the byte of the allocation that was read, or the lane that a shuffle asked for


class PoisonTracker:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self.registers: dict[str, np.ndarray] = {}  # each thread's poison, for the few that hold any
        self._sources: dict[tuple[Op, Allocation | None], int] = {}

    def create(self, op: Op, threads: Vector, details: Vector = 0, array: Allocation | None = None) -> Vector:
        source = np.int64(self._sources.setdefault((op, array), len(self._sources) + 1))
        return (source << _THREAD_BITS | threads) << _DETAIL_BITS | details % np.int64(1 << _DETAIL_BITS)

    def origin(self, poison: int) -> Origin:
        rest, detail = divmod(poison, 1 << _DETAIL_BITS)
        source, thread = divmod(rest, 1 << _THREAD_BITS)
        return Origin(*list(self._sources)[source - 1], thread, detail)

    def comes_from(self, poison: np.ndarray, ops: Iterable[Op]) -> np.ndarray:
        sources = [self._sources[op, None] for op in ops if (op, None) in self._sources]
        return np.isin(poison >> (_THREAD_BITS + _DETAIL_BITS), sources)

    def of(self, names: Iterable[str], threads: np.ndarray) -> np.ndarray | None:
        """The poison of a value that is computed from these registers, or None if no thread's has any."""
        found = [self.registers[name][threads] for name in names if name in self.registers]
        return np.maximum.reduce(found) if any(each.any() for each in found) else None

    def of_each(self, names: Iterable[str], threads: np.ndarray) -> np.ndarray:
        """The same, with zeros in place of None."""
        poison = self.of(names, threads)
        return np.zeros(len(threads), np.int64) if poison is None else poison

    def mark(self, name: str, threads: np.ndarray, poison: np.ndarray | None) -> None:
        """These threads have assigned the register a value with this poison."""
        if poison is not None and poison.any():
            if name not in self.registers:
                self.registers[name] = np.zeros(self._threads, np.int64)
            self.registers[name][threads] = poison
        elif name in self.registers:
            self.registers[name][threads] = 0
            if not self.registers[name].any():
                del self.registers[name]

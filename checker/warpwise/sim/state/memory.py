"""Memory as bytes, of which arrays are typed views."""

import ctypes
import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.array_utils import byte_bounds

from warpwise.hardware import BANK_ROW, CHUNK, round_up
from warpwise.sim.allocation import Allocation
from warpwise.sim.geometry import Batch
from warpwise.sim.ir import Program
from warpwise.sim.ordering.fences import Mailboxes
from warpwise.sim.state.poison import UNWRITTEN

_GARBAGE = 0xFF  # bytes of this make NaN as a float and -1 as an integer
_WIDEST_CELL = 8
WRITTEN = -1  # all bits, so it reads the same at any width. Zeros take no room until they are touched.


class Memory:
    """One argument's bytes, or all the shared or local memory of a batch.

    What is known about it is kept by *cell*: the size of the narrowest element that the kernel sees in it.
    """

    def __init__(self, program: Program, allocations: list[Allocation], data: np.ndarray) -> None:
        self.space = allocations[0].space
        self.data = data
        self.accesses = [op for op in program.accesses if not op.array.origins.isdisjoint(allocations)]
        """The operations that may reach it."""
        self.cell_bytes = math.gcd(_WIDEST_CELL, *(op.array.dtype.itemsize for op in self.accesses))
        self.cells = len(data) // self.cell_bytes
        self._views: dict[np.dtype, np.ndarray] = {}
        self.bits = self.typed(np.dtype(f"u{self.cell_bytes}"))  # the data, a cell at a time
        self.address = data.ctypes.data
        self.stride = 0  # bytes from one block's shared memory, or one thread's local memory, to the next's
        self.starts: np.ndarray | None = None  # where that part begins, for each thread
        self.poison: np.ndarray | None = None  # each cell's, or None if all are defined
        self._cells_looked_up = 0  # in that, since it was last searched
        self.written: np.ndarray | None = None  # in place of `poison`, for a `Stretch`
        self.mailboxes: Mailboxes = {}

    def poison_at(self, cells: np.ndarray) -> np.ndarray | None:
        """Once every cell is defined the table is dropped, and loads no longer look anything up."""
        if self.poison is None:
            return None
        self._cells_looked_up += len(cells)
        if self._cells_looked_up > self.cells:  # so seldom that searching costs less than the look-ups did
            self._cells_looked_up = 0
            if not np.count_nonzero(self.poison):
                self.poison = None
                return None
        return self.poison.take(cells)

    @cached_property
    def is_only_loaded(self) -> bool:
        """What an instruction does to a place shows only when it runs, so that counts as a store."""
        return all(op.kind == "load" and not op.issue for op in self.accesses)

    def typed(self, dtype: np.dtype) -> np.ndarray:
        if dtype not in self._views:
            whole_elements = len(self.data) - len(self.data) % dtype.itemsize
            self._views[dtype] = self.data[:whole_elements].view(dtype)
        return self._views[dtype]


class Stretch(NamedTuple):
    """Some of the caller's memory, of which not all has been written."""

    address: int
    written: np.ndarray  # an int8 for each byte: `WRITTEN` or 0

    def written_of(self, memory: Memory) -> np.ndarray | None:
        """A view, so the run keeps it up to date. A cell's is `WRITTEN` only if that of each byte is."""
        start = memory.address - self.address
        if not 0 <= start < len(self.written):
            return None
        return self.written[start : start + memory.cells * memory.cell_bytes].view(f"i{memory.cell_bytes}")


def host_memories(
    program: Program, unwritten: Sequence[np.ndarray], partly_written: Sequence[Stretch]
) -> dict[Allocation, Memory]:
    """The caller's own bytes. Arguments that overlap share a memory, so that races between them show."""
    hosts = {each: each.host for each in program.allocations if each.host is not None}
    bounds = {each: byte_bounds(host) for each, host in hosts.items()}
    waiting = sorted(hosts, key=lambda each: bounds[each][0])
    memories = {}
    while waiting:
        group = [waiting.pop(0)]
        low, high = bounds[group[0]]
        while waiting and bounds[waiting[0]][0] < high:
            group.append(waiting.pop(0))
            high = max(high, bounds[group[-1]][1])
        low -= low % max(each.dtype.alignment for each in group)
        for each in group:
            each.base = hosts[each].ctypes.data - low
        raw = (ctypes.c_uint8 * (high - low)).from_address(low)
        memory = Memory(program, group, np.frombuffer(memoryview(raw), np.uint8))
        if any(each.host is array for each in group for array in unwritten):
            memory.poison = np.full(memory.cells, UNWRITTEN, np.int64)
        for stretch in partly_written:
            if (written := stretch.written_of(memory)) is not None:
                memory.written = written
        memories.update(dict.fromkeys(group, memory))
    return memories


def batch_memories(program: Program, batch: Batch) -> dict[Allocation, Memory]:
    """New shared and local memory, full of garbage."""
    memories = {}
    for space, stride, owners in (
        ("shared", round_up(program.shared_bytes, BANK_ROW), batch.block),
        ("local", round_up(program.local_bytes, CHUNK), batch.everyone),
    ):
        if group := [each for each in program.allocations if each.space == space]:
            memory = Memory(program, group, np.full(stride * (owners[-1] + 1), _GARBAGE, np.uint8))
            memory.stride = stride
            memory.starts = owners * stride
            memory.poison = np.full(memory.cells, UNWRITTEN, np.int64)
            memories.update(dict.fromkeys(group, memory))
    return memories

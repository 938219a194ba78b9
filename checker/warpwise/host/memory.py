"""The simulated card's memory. A pointer to it is a real address in this process."""

import bisect
import weakref
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np

from warpwise.diagnostics.site import Site
from warpwise.hardware import GLOBAL_ALIGNMENT
from warpwise.host.places import calling_site
from warpwise.sim.state.memory import Written

Kind = Literal["device", "pinned", "mapped", "managed"]


def bytes_at(address: int, nbytes: int, owner: Any = None) -> np.ndarray:
    """The array keeps `owner` alive."""
    interface = {"data": (address, False), "shape": (nbytes,), "typestr": "|u1", "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))


class Buffer:
    """One allocation, or some of the program's own memory while that is pinned."""

    def __init__(self, kind: Kind, address: int, nbytes: int, owner: Any) -> None:
        self.kind = kind
        self.address, self.nbytes = address, nbytes
        self.owner = owner  # keeps the memory alive
        self.site: Site = calling_site()
        self.written: np.ndarray | None = None  # a flag for each byte, or None once all are written

    @classmethod
    def allocate(cls, kind: Kind, nbytes: int) -> "Buffer":
        # Fresh memory on a card is mostly zeros, so with these a program gets as far as it does there.
        data = np.zeros(nbytes + GLOBAL_ALIGNMENT, np.uint8)
        buffer = cls(kind, data.ctypes.data + -data.ctypes.data % GLOBAL_ALIGNMENT, nbytes, data)
        if kind == "device":  # the host writes the other kinds directly, which cannot all be seen
            buffer.written = np.zeros(nbytes, bool)
        return buffer

    @property
    def host_can_reach(self) -> bool:
        return self.kind != "device"

    @property
    def partly_written(self) -> list[Written]:
        return [] if self.written is None else [Written(self.address, self.written)]

    def flags(self, address: int, nbytes: int) -> np.ndarray | None:
        start = address - self.address
        return None if self.written is None else self.written[start : start + nbytes]

    def mark(self, address: int, nbytes: int, written: np.ndarray | None = None) -> None:
        """These bytes have been written, or have been copied from some with these flags."""
        if written is None and nbytes == self.nbytes:
            self.written = None
            return
        if self.written is None and written is not None and not self.host_can_reach:
            self.written = np.ones(self.nbytes, bool)
        if (flags := self.flags(address, nbytes)) is not None:
            flags[:] = True if written is None else written

    def settle(self) -> None:
        """Drop the flags if all are set, so that later launches need not look at them."""
        if self.written is not None and self.written.all():
            self.written = None


class AddressSpace:
    """Finds the buffer that holds an address. A buffer lasts as long as an array refers to it."""

    def __init__(self) -> None:
        self._buffers: weakref.WeakValueDictionary[int, Buffer] = weakref.WeakValueDictionary()
        self._addresses: list[int] = []  # in order, with some whose buffers have gone

    def add(self, buffer: Buffer) -> Buffer:
        if len(self._addresses) > 2 * len(self._buffers):
            self._addresses = sorted(self._buffers)
        # No living buffer starts inside the new one, so these are leftovers, and would hide its end.
        first = bisect.bisect_left(self._addresses, buffer.address)
        last = bisect.bisect_left(self._addresses, buffer.address + max(buffer.nbytes, 1))
        self._addresses[first:last] = [buffer.address]
        self._buffers[buffer.address] = buffer
        return buffer

    def remove(self, buffer: Buffer) -> None:
        del self._buffers[buffer.address]

    def find(self, address: int) -> Buffer | None:
        position = bisect.bisect_right(self._addresses, address)
        buffer = self._buffers.get(self._addresses[position - 1]) if position else None
        return buffer if buffer and address < buffer.address + max(buffer.nbytes, 1) else None

    def overlaps(self, address: int, nbytes: int) -> bool:
        return any(-nbytes < address - each.address < each.nbytes for each in self._buffers.values())

    @property
    def device_bytes(self) -> int:
        return sum(each.nbytes for each in self._buffers.values() if each.kind == "device")

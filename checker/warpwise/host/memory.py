"""The simulated card's memory. A pointer to it is a real address in this process."""

import bisect
import weakref
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np
from numpy.lib.array_utils import byte_bounds

from warpwise.diagnostics.site import Site
from warpwise.hardware import GLOBAL_ALIGNMENT
from warpwise.host.places import calling_site
from warpwise.sim.state.memory import WRITTEN, Stretch

Kind = Literal["device", "pinned", "mapped", "managed", "tensor"]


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
        self.is_freed = False  # though an array still refers to it
        self._written: np.ndarray | None = None  # for each byte, until all are
        self._first_unwritten = 0  # no earlier one is

    @classmethod
    def allocate(cls, kind: Kind, nbytes: int) -> "Buffer":
        # Fresh memory on a card is mostly zeros, so with these a program gets as far as it does there.
        data = np.zeros(nbytes + GLOBAL_ALIGNMENT, np.uint8)
        buffer = cls(kind, data.ctypes.data + -data.ctypes.data % GLOBAL_ALIGNMENT, nbytes, data)
        if kind == "device":  # the host writes the others directly, which cannot all be seen
            buffer._written = np.zeros(nbytes, np.int8)
        return buffer

    @property
    def host_can_reach(self) -> bool:
        return self.kind in ("pinned", "mapped", "managed")

    @property
    def partly_written(self) -> list[Stretch]:
        return [] if self._written is None else [Stretch(self.address, self._written)]

    @property
    def is_blank(self) -> bool:
        return self._written is not None and not self._written.any()

    def written(self, address: int, nbytes: int) -> np.ndarray | None:
        """A view of the flags of these bytes, or None if the whole buffer is written."""
        start = address - self.address
        return None if self._written is None else self._written[start : start + nbytes]

    def mark(self, address: int, nbytes: int, copied: np.ndarray | None = None) -> None:
        """These bytes have been written, or have been copied from some with these flags."""
        if copied is None and nbytes == self.nbytes:
            self._written = None
        if copied is not None and self._written is None and self.kind == "device":
            self._written = np.full(self.nbytes, WRITTEN, np.int8)
        if (flags := self.written(address, nbytes)) is not None:
            flags[:] = WRITTEN if copied is None else copied
        if copied is not None:
            self._first_unwritten = 0

    def settle(self) -> None:
        """Drop the flags once all is written, so that later launches need not look at them."""
        if self._written is not None:
            rest = self._written[self._first_unwritten :].view(bool)
            self._first_unwritten += int(rest.argmin())  # which stops at the first that it finds
            if self._written[self._first_unwritten]:
                self._written = None


class AddressSpace:
    """Finds the buffer that holds an address. A buffer lasts as long as an array refers to it."""

    def __init__(self) -> None:
        self._buffers: weakref.WeakValueDictionary[int, Buffer] = weakref.WeakValueDictionary()
        self._addresses: list[int] = []  # in order, with some whose buffers have gone
        self.tensors = Buffer("tensor", 0, 1 << 63, None)  # one stands for all, since they may overlap
        self._lent: weakref.WeakSet[Buffer] = weakref.WeakSet()

    def add(self, buffer: Buffer) -> Buffer:
        if len(self._addresses) > 2 * len(self._buffers):
            self._addresses = sorted(self._buffers)
        # No living buffer starts inside the new one, so these are leftovers, and would hide its end.
        first = bisect.bisect_left(self._addresses, buffer.address)
        last = bisect.bisect_left(self._addresses, buffer.address + max(buffer.nbytes, 1))
        self._addresses[first:last] = [buffer.address]
        self._buffers[buffer.address] = buffer
        return buffer

    def borrow(self, tensor: np.ndarray) -> Buffer:
        """Another library's memory counts as the card's, for as long as the result is kept."""
        low, high = byte_bounds(tensor)
        self._lent.add(loan := Buffer("tensor", low, high - low, tensor))
        return loan

    def loan_over(self, low: int, high: int) -> Buffer | None:
        covering = (each for each in self._lent if each.address <= low and high <= each.address + each.nbytes)
        return next(covering, None)

    def remove(self, buffer: Buffer) -> None:
        del self._buffers[buffer.address]

    def free_device_memory(self) -> None:
        for buffer in self._buffers.values():
            buffer.is_freed |= buffer.kind == "device"

    def find(self, address: int) -> Buffer | None:
        position = bisect.bisect_right(self._addresses, address)
        buffer = self._buffers.get(self._addresses[position - 1]) if position else None
        return buffer if buffer and address < buffer.address + max(buffer.nbytes, 1) else None

    def overlaps(self, address: int, nbytes: int) -> bool:
        return any(-nbytes < address - each.address < each.nbytes for each in self._buffers.values())

    @property
    def device_bytes(self) -> int:
        return sum(
            each.nbytes for each in self._buffers.values() if each.kind == "device" and not each.is_freed
        )

"""The simulated card: its memory, the order of its work, and whom it tells of mistakes."""

import threading
from collections.abc import Callable

import numpy as np

from warpwise.gpu.internals import driver_error
from warpwise.host import mistakes
from warpwise.host.device import Device
from warpwise.host.errors import NotSimulated
from warpwise.host.memory import AddressSpace, Buffer, bytes_at
from warpwise.host.ordering import LEGACY, Clock, Ordering, Use
from warpwise.host.places import own_site, place_of
from warpwise.sim.ir import AccessKind
from warpwise.sim.observers.footprints import Spans


class Card:
    """There is one for the process, as arrays and streams may outlast a `with simulated()`."""

    def __init__(self) -> None:
        self.memory = AddressSpace()
        self.ordering = Ordering()
        self.lock = threading.RLock()  # a program's threads take turns
        self.devices: list[Device] = []  # one for each `simulated()` that has been entered
        self.heap_was_used = False  # whether a kernel has made an array since numba began to count those

    @property
    def device(self) -> Device:
        if not self.devices:
            raise NotSimulated("anything outside `warpwise.simulated()`", "This object was made inside it.")
        return self.devices[-1]

    def buffer_at(self, address: int, nbytes: int = 1) -> Buffer:
        buffer = self.memory.find(address) or self.memory.loan_over(address, address + nbytes)
        if buffer is None:
            why = "It may be CuPy's or a real card's, or its `with cuda.mapped(…)` may have ended."
            raise NotSimulated("memory that is not the simulated card's", why)
        if buffer.is_freed:
            why = f"the array from {place_of(buffer.site)} was freed when the device was closed or reset"
            raise driver_error("CUDA_ERROR_INVALID_VALUE", why)
        return buffer

    def use(self, buffer: Buffer, use: Use) -> None:
        if buffer.kind == "tensor":
            # Holding on to the tensor keeps another from getting its address, and with that its history.
            use.tensor, buffer = buffer.owner, self.memory.tensors
        if buffer.kind == "tensor" and use.work.stream == LEGACY:
            return  # all other work is ordered with this
        if race := self.ordering.add(buffer, use):
            earlier, address = race
            self.device.report(mistakes.streams_race(buffer, address, earlier, use))

    def host_uses(self, address: int, kind: AccessKind, spans: Callable[[], Spans]) -> None:
        """The program reads or writes memory directly, which is a race if the card may be using it."""
        with self.lock:
            buffer = self.memory.find(address)
            if buffer is None or not self.devices or not self.ordering.in_flight(buffer):
                return
            while clash := self.ordering.host_clash(buffer, kind, spans()):
                use, address = clash
                self.device.report(
                    mistakes.host_race(buffer, address, use, kind, own_site() or use.work.site)
                )
                self.wait_for(use.work.clock)  # so that the program goes on with the values that it meant

    def wait_for(self, clock: Clock) -> None:
        """The host waits, and copies to pinned memory arrive."""
        with self.lock:
            if self.devices and self.device.journal:
                self.device.journal.host_waits(clock)
            copies = [each for each in self.ordering.host_waits(clock) if each[1].host_bytes is not None]
            for buffer, use in copies:
                if (_host_bytes(use) != use.host_bytes).any():
                    self.device.report(mistakes.changed_under_a_copy(buffer, use))
            for buffer, use in sorted(copies, key=lambda copy: copy[1].work.time):
                if use.arriving is not None:
                    _host_bytes(use)[:] = use.arriving
                    for later in self.ordering.in_flight(buffer):
                        if later.host_bytes is not None:
                            overlay(later.host_bytes, later.spans.starts[0], use)

    def synchronize(self, stream: int = LEGACY) -> None:
        with self.lock:
            self.wait_for(self.ordering.clock_for(stream))

    def finish(self, buffers: list[Buffer]) -> None:
        """Wait for all work, as the driver does when memory is unpinned or the program ends."""
        with self.lock:
            for use in self.arriving(buffers):
                self.device.note(mistakes.never_waited_for(use))
            self.synchronize()

    def arriving(self, buffers: list[Buffer]) -> list[Use]:
        """The copies to these that the host has not waited for."""
        return [
            use for buffer in buffers for use in self.ordering.in_flight(buffer) if use.arriving is not None
        ]


def _host_bytes(use: Use) -> np.ndarray:
    assert use.host_bytes is not None
    return bytes_at(int(use.spans.starts[0]), len(use.host_bytes))


def overlay(data: np.ndarray, address: int, copy: Use) -> None:
    """Put what a copy brings into `data`, which stands for the bytes from that address on."""
    assert copy.arriving is not None
    shift = int(copy.spans.starts[0] - address)
    start, stop = max(shift, 0), min(shift + len(copy.arriving), len(data))
    if start < stop:
        data[start:stop] = copy.arriving[start - shift : stop - shift]


CARD = Card()

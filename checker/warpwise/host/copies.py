"""Copies between the host and the card, each of which waits as the driver's does."""

from typing import Any

import numpy as np

from warpwise.gpu.internals import device_address, host_address, is_measuring_a_broadcast
from warpwise.host import mistakes
from warpwise.host.card import CARD, overlay
from warpwise.host.journal import Direction, poisoned
from warpwise.host.memory import Buffer, bytes_at
from warpwise.host.ordering import Use, Work
from warpwise.host.streams import number_of
from warpwise.sim.ir import AccessKind
from warpwise.sim.observers.footprints import Spans


def host_to_device(dst: Any, src: Any, size: int, stream: Any = 0) -> None:
    """Pageable memory is copied aside before the call returns, so the host may change it at once."""
    with CARD.lock:
        work = CARD.ordering.queue(number_of(stream), "the copy to the device")
        source = host_address(src, readonly=True)
        data = bytes_at(source, size)
        if pinned := CARD.memory.find(source):
            use = Use(work, "load", Spans.one(source, size))
            if stream and pinned.kind == "pinned":
                use.host_bytes = data.copy()
            data = data.copy()
            for earlier in CARD.ordering.in_flight(pinned):
                if earlier.arriving is not None:
                    overlay(data, source, earlier)
            CARD.use(pinned, use)
        data = _journalled(work, "to the device", device_address(dst), data, pinned)
        _write(work, device_address(dst), data)
        if not stream:
            CARD.wait_for(work.clock)


def device_to_host(dst: Any, src: Any, size: int, stream: Any = 0, is_asked_for: bool = True) -> None:
    """Only a copy to pinned memory returns before it is done. A launch copies its arguments back unasked."""
    with CARD.lock:
        work = CARD.ordering.queue(number_of(stream), "the copy to the host")
        source, target = device_address(src), host_address(dst)
        buffer = _reach(work, "load", source, size)
        data, pinned = bytes_at(source, size), CARD.memory.find(target)
        if CARD.device.journal:  # A check looks only at what reaches the result.
            data = poisoned(data, buffer.written(source, size))
        elif is_asked_for:
            _report_unwritten(work, buffer, source, size, src, dst)
        data = _journalled(work, "to the host", source, data, pinned, is_asked_for)
        use = Use(work, "store", Spans.one(target, size))
        if stream and pinned and pinned.kind == "pinned":
            # The host can read its array in ways that cannot be seen. Then it must not be lucky.
            use.host_bytes, use.arriving = bytes_at(target, size).copy(), data.copy()
        if pinned:
            CARD.use(pinned, use)
        if not (stream and pinned):
            CARD.wait_for(work.clock)
        if use.arriving is None:
            bytes_at(target, size)[:] = data


def device_to_device(dst: Any, src: Any, size: int, stream: Any = 0) -> None:
    """What was never written may be moved about: it stays so."""
    with CARD.lock:
        work = CARD.ordering.queue(number_of(stream), "the copy on the device")
        source = device_address(src)
        written = _reach(work, "load", source, size).written(source, size)
        data = _journalled(work, "on the device", device_address(dst), bytes_at(source, size))
        _write(work, device_address(dst), data, written)


def device_memset(dst: Any, val: int, size: int, stream: Any = 0) -> None:
    with CARD.lock:
        work = CARD.ordering.queue(number_of(stream), "the memset")
        _write(work, device_address(dst), np.broadcast_to(np.uint8(val & 0xFF), size))


def _journalled(
    work: Work,
    direction: Direction,
    address: int,
    data: np.ndarray,
    pinned: Buffer | None = None,
    is_asked_for: bool = True,
) -> np.ndarray:
    """`address` is on the device. A check may put other bytes in the place of `data`."""
    journal = CARD.device.journal
    if journal is None or not len(data) or is_measuring_a_broadcast():
        return data
    buffer = CARD.buffer_at(address, len(data))
    return journal.add_copy(work, direction, buffer, data, pinned is not None, is_asked_for)


def _reach(work: Work, kind: AccessKind, address: int, size: int) -> Buffer:
    buffer = CARD.buffer_at(address, size)
    if address + size > buffer.address + buffer.nbytes:
        raise ValueError(f"{work.what} of {size:,} bytes runs past the end of the device's array")
    CARD.use(buffer, Use(work, kind, Spans.one(address, size)))
    return buffer


def _write(work: Work, address: int, data: np.ndarray, written: np.ndarray | None = None) -> None:
    if len(data):
        _reach(work, "store", address, len(data)).mark(address, len(data), written)
        bytes_at(address, len(data))[:] = data


def _report_unwritten(work: Work, buffer: Buffer, address: int, size: int, src: Any, dst: Any) -> None:
    """Right programs leave borders and padding unwritten, so only a copy of nothing else is a fault."""
    written = buffer.written(address, size)
    if written is None or written.all() or is_measuring_a_broadcast():
        return
    if not written.any():
        CARD.device.report(mistakes.unwritten_copied(buffer, work.site))
        return
    itemsize = getattr(src, "dtype", getattr(dst, "dtype", written.dtype)).itemsize
    unwritten = ~written[: size - size % itemsize].reshape(-1, itemsize).any(axis=1)  # a record may have gaps
    if missing := np.count_nonzero(unwritten):
        CARD.device.note(mistakes.partly_unwritten_copied(buffer, work.site, int(missing), unwritten.size))

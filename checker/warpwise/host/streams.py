# mypy: allow-subclassing-any
"""Streams and events, with the methods that numba-cuda documents."""

import itertools
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

from warpwise.gpu import internals
from warpwise.host import mistakes
from warpwise.host.card import CARD
from warpwise.host.errors import NotSimulated
from warpwise.host.ordering import LEGACY, Clock, merge
from warpwise.host.places import calling_site

DEFAULT_HANDLE, LEGACY_HANDLE, PER_THREAD_HANDLE = 0, 1, 2  # the driver's own
_NAMES = "Default CUDA stream", "Legacy default CUDA stream", "Per-thread default CUDA stream"
_handles = itertools.count(len(_NAMES))


class Stream(internals.Stream):
    def __init__(self, handle: int | None = None) -> None:
        self.handle = next(_handles) if handle is None else handle

    def __int__(self) -> int:
        return self.handle

    def __repr__(self) -> str:
        return f"<{_NAMES[self.handle]}>" if self.handle < len(_NAMES) else f"<CUDA stream {self.handle}>"

    def add_callback(self, callback: Callable[[Any, int, Any], object], arg: Any = None) -> None:
        """It is called at once, so from here on the host counts as having waited."""
        self.synchronize()
        try:
            callback(self, 0, arg)
        except Exception as error:  # on a card it has a thread of its own
            warnings.warn(f"Exception in stream callback: {error}", stacklevel=2)


def synchronize(handle: int) -> None:
    CARD.synchronize(number_of(Stream(handle)))


def checked(stream: Any) -> Stream:
    if stream and not isinstance(stream, Stream):
        if hasattr(stream, "__cuda_stream__"):
            raise NotSimulated("the streams of other libraries, or of a real card")
        raise TypeError(f"Expected a Stream object or 0, got {type(stream).__name__}")
    return stream or Stream(DEFAULT_HANDLE)


def number_of(stream: Any) -> int:
    """Its number in a vector clock."""
    handle = checked(stream).handle
    if handle == PER_THREAD_HANDLE:
        return -threading.get_ident()
    return LEGACY if handle in (DEFAULT_HANDLE, LEGACY_HANDLE) else handle


class Event:
    def __init__(self, timing: bool = True) -> None:
        self._timing = timing
        self._clock: Clock = {}
        self._seconds: float | None = None

    def record(self, stream: Any = 0) -> None:
        with CARD.lock:
            self._clock = dict(CARD.ordering.clock_for(number_of(stream)))
        self._seconds = time.perf_counter() if self._timing else None

    def wait(self, stream: Any = 0) -> None:
        with CARD.lock:
            merge(CARD.ordering.clock_for(number_of(stream)), self._clock)

    def synchronize(self) -> None:
        CARD.wait_for(self._clock)

    def query(self) -> bool:
        """Always true, and so the host has learnt as much as by waiting."""
        self.synchronize()
        return True

    def elapsed_time(self, evtend: "Event") -> float:
        """In milliseconds."""
        if self._seconds is None or evtend._seconds is None:
            why = "both events must have been recorded, and made with timing=True"
            raise internals.driver_error("CUDA_ERROR_INVALID_HANDLE", why)
        if not (CARD.ordering.host_knows(self._clock) and CARD.ordering.host_knows(evtend._clock)):
            CARD.device.report(mistakes.timed_too_early(calling_site()))
        CARD.device.note_once(mistakes.simulated_time(calling_site()))
        return 1000 * (evtend._seconds - self._seconds)


def event_elapsed_time(evtstart: Event, evtend: Event) -> float:
    return evtstart.elapsed_time(evtend)

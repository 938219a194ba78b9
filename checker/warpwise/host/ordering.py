"""Which work is sure to be over before other work starts: vector clocks for the streams and the host.

All work is done at once, when it is queued. As in a kernel, order comes from synchronisation alone.
"""

import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from warpwise.diagnostics.site import Site
from warpwise.host.memory import Buffer
from warpwise.host.places import calling_site
from warpwise.sim.ir import AccessKind
from warpwise.sim.observers.footprints import Spans

LEGACY = 0  # the default stream, which waits for all others, as they do for it
Clock = dict[int, int]  # for each stream, the time up to which its work is sure to be over


def merge(into: Clock, other: Clock) -> None:
    for stream, time in other.items():
        into[stream] = max(into.get(stream, 0), time)


@dataclass(frozen=True, eq=False)
class Work:
    """A launch or a copy."""

    what: str
    site: Site
    stream: int
    clock: Clock  # itself, and all that is over before it starts

    @property
    def time(self) -> int:
        return self.clock[self.stream]

    def is_over_by(self, clock: Clock) -> bool:
        return self.time <= clock.get(self.stream, 0)


@dataclass(eq=False)
class Use:
    """What a piece of work does to some bytes."""

    work: Work
    kind: AccessKind
    spans: Spans
    line: Site | None = None  # in a kernel
    name_at: Callable[[int], str] | None = None  # the kernel's name for the element at an address
    tensor: object = field(default=None, repr=False)
    # For a copy to or from pinned memory:
    host_bytes: np.ndarray | None = field(default=None, repr=False)  # what the host must leave there
    arriving: np.ndarray | None = field(default=None, repr=False)  # what the host sees once it has waited

    def clash(self, kind: AccessKind, spans: Spans) -> int | None:
        """The first address at which an access would race with this one, if nothing ordered the two."""
        both_harmless = kind == self.kind != "store"
        return None if both_harmless else self.spans.first_shared(spans)


class Ordering:
    def __init__(self) -> None:
        self._time = 0  # numbers all work, in the order in which it is queued
        # These three have only the streams whose work the host has not all waited for, so they stay small.
        self._latest: Clock = {}
        self._host: Clock = {}  # what it has waited for
        self._streams: dict[int, Clock] = {}
        self.is_busy = False  # whether memory that the host can reach may be in use
        self._in_flight: weakref.WeakKeyDictionary[Buffer, dict[int, dict[object, Use]]]
        self._in_flight = weakref.WeakKeyDictionary()  # by buffer and by stream, until the host has waited

    def clock_for(self, stream: int) -> Clock:
        """What the stream waits for, before it comes to whatever is queued in it next."""
        clock = self._streams.setdefault(stream, {})
        for other in self._streams.values() if stream == LEGACY else [self._streams.get(LEGACY, {})]:
            merge(clock, other)
        return clock

    def queue(self, stream: int, what: str) -> Work:
        clock = self.clock_for(stream)
        self._host.setdefault(stream, self._time)
        self._time += 1
        clock[stream] = self._latest[stream] = self._time
        return Work(what, calling_site(), stream, dict(clock))

    def add(self, buffer: Buffer, use: Use) -> tuple[Use, int] | None:
        """Returns an earlier use that it races with, and the address."""
        self.is_busy |= buffer.host_can_reach
        by_stream = self._in_flight.setdefault(buffer, {})
        other_streams = (uses for stream, uses in by_stream.items() if stream != use.work.stream)
        others = (each for uses in other_streams for each in uses.values())
        race = next(_clashes(others, use.work.clock, use.kind, use.spans), None)
        # Whoever waits for a later use waits for an earlier one, so a loop needs only its last round kept.
        key = use.kind, use.spans.starts.tobytes(), use.spans.stops.tobytes()
        uses = by_stream.setdefault(use.work.stream, {})
        uses.pop(key, None)
        uses[key] = use
        return race

    def in_flight(self, buffer: Buffer) -> list[Use]:
        """Those that the host has not waited for. For each stream they are in order."""
        return [use for uses in self._in_flight.get(buffer, {}).values() for use in uses.values()]

    def host_clash(self, buffer: Buffer, kind: AccessKind, spans: Spans) -> tuple[Use, int] | None:
        return next(_clashes(iter(self.in_flight(buffer)), self._host, kind, spans), None)

    def host_waits(self, clock: Clock) -> list[tuple[Buffer, Use]]:
        """Returns the uses that are over now."""
        merge(self._host, {stream: time for stream, time in clock.items() if stream in self._host})
        over = []
        for buffer, by_stream in list(self._in_flight.items()):
            for stream, uses in list(by_stream.items()):
                for key in [key for key, use in uses.items() if use.work.is_over_by(self._host)]:
                    over.append((buffer, uses.pop(key)))
                if not uses:
                    del by_stream[stream]
            if not by_stream:
                del self._in_flight[buffer]
        for stream in [stream for stream, time in self._latest.items() if time <= self._host[stream]]:
            del self._latest[stream], self._host[stream]
        self._streams = {stream: each for stream, each in self._streams.items() if not self.host_knows(each)}
        self.is_busy = any(buffer.host_can_reach for buffer in self._in_flight)
        return over

    def host_knows(self, clock: Clock) -> bool:
        return all(time <= self._host.get(stream, time) for stream, time in clock.items())

    @property
    def busy_buffers(self) -> list[Buffer]:
        return list(self._in_flight)


def _clashes(uses: Iterator[Use], clock: Clock, kind: AccessKind, spans: Spans) -> Iterator[tuple[Use, int]]:
    for use in uses:
        if not use.work.is_over_by(clock) and (address := use.clash(kind, spans)) is not None:
            yield use, address

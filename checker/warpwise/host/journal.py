"""The copies and launches of one call of a host function, in the order in which it queues them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from warpwise.diagnostics.site import Site
from warpwise.host.limits import Limits
from warpwise.host.memory import Buffer
from warpwise.host.ordering import LEGACY, Clock, Work, merge
from warpwise.sim.allocation import Allocation
from warpwise.sim.geometry import Geometry
from warpwise.sim.observers.workload import Workload

Direction = Literal["to the device", "to the host", "on the device"]
POISON = np.uint32(0xFFC0DEAD)  # a NaN as a float32


def poisoned(data: np.ndarray, written: np.ndarray | None) -> np.ndarray:
    """Fresh memory holds zeros here, which must not pass for a result that should be zero."""
    if written is None or written.all():
        return data
    return np.where(written, data, np.resize(POISON.reshape(1).view(np.uint8), len(data)))


@dataclass(eq=False)
class Array:
    """Stands for a buffer of the card's, without keeping its memory alive."""

    kind: str
    site: Site  # the line that made it


@dataclass(frozen=True, eq=False)
class Operation:
    work: Work
    after: Clock  # all that is over before it starts, by its stream's order or by the host's waiting

    @property
    def site(self) -> Site:
        return self.work.site

    def precedes(self, other: "Operation") -> bool:
        return self is not other and self.work.is_over_by(other.after)

    def may_overlap(self, other: "Operation") -> bool:
        return not (self is other or self.precedes(other) or other.precedes(self))


@dataclass(frozen=True, eq=False)
class Copy(Operation):
    direction: Direction
    array: Array  # the device's side; on the device, the target
    data: np.ndarray = field(repr=False)  # the bytes, as they left their source
    is_pinned: bool = False
    is_asked_for: bool = True  # A launch copies a NumPy array among its arguments back unasked.


@dataclass(frozen=True, eq=False)
class Launch(Operation):
    name: str
    geometry: Geometry
    number: int  # from 1, so that its run is `device.runs[number - 1]`
    workload: Workload = field(repr=False)
    arrays: Mapping[Allocation, Array] = field(repr=False)
    blank: Collection[str] = ()  # the arguments of which nothing had been written before


class Disguise(Protocol):
    """Changes the bytes that cross between the host and the device."""

    def going_up(self, data: np.ndarray) -> np.ndarray: ...

    def coming_down(self, data: np.ndarray) -> np.ndarray: ...

    def argument(self, value: Any) -> Any: ...


class Journal:
    def __init__(self, limits: Limits, disguise: Disguise | None = None) -> None:
        self.operations: list[Operation] = []
        self.launches: list[Launch] = []
        self.with_any_block: set[Launch] = set()  # those of `forall`
        self.limits = limits
        self._disguise = disguise
        self._waited_for: Clock = {}
        self._arrays: WeakKeyDictionary[Buffer, Array] = WeakKeyDictionary()

    def copies(self, direction: Direction) -> list[Copy]:
        return [each for each in self.operations if isinstance(each, Copy) and each.direction == direction]

    def awaited_through_events(self) -> dict[Operation, Operation]:
        """For each that waits for another stream, and not only because the one before it did: for what."""
        by_time = {each.work.time: each for each in self.operations}
        known: dict[int, Clock] = {}  # what each stream had waited for
        found = {}
        for each in self.operations:
            stream, clock = each.work.stream, each.work.clock
            implied = dict(known.get(stream, {}))
            merge(implied, known.get(LEGACY, {}))
            news = [time for other, time in clock.items() if other != stream and time > implied.get(other, 0)]
            if stream != LEGACY and max(news, default=0) in by_time:
                found[each] = by_time[max(news)]
            known[stream] = clock
        return found

    def host_waits(self, clock: Clock) -> None:
        merge(self._waited_for, clock)

    def add_copy(
        self,
        work: Work,
        direction: Direction,
        buffer: Buffer,
        data: np.ndarray,
        is_pinned: bool = False,
        is_asked_for: bool = True,
    ) -> np.ndarray:
        """Returns the bytes that are to arrive."""
        after, array = self._after(work), self.array_of(buffer)
        self.operations.append(Copy(work, after, direction, array, data.copy(), is_pinned, is_asked_for))
        self.limits.spend(nbytes=len(data))
        if self._disguise is None or direction == "on the device":
            return data
        return (
            self._disguise.going_up(data)
            if direction == "to the device"
            else self._disguise.coming_down(data)
        )

    def arguments(self, given: Sequence[Any]) -> Sequence[Any]:
        """As they are to reach the kernel."""
        return list(map(self._disguise.argument, given)) if self._disguise else given

    def add_launch(
        self,
        work: Work,
        name: str,
        geometry: Geometry,
        workload: Workload,
        buffers: Mapping[Allocation, Buffer],
        blank: Collection[str],
    ) -> None:
        arrays = {allocation: self.array_of(buffer) for allocation, buffer in buffers.items()}
        launch = Launch(
            work, self._after(work), name, geometry, len(self.launches) + 1, workload, arrays, blank
        )
        self.launches.append(launch)
        self.operations.append(launch)
        self.limits.spend(steps=workload.steps)

    def _after(self, work: Work) -> Clock:
        after = dict(work.clock)
        merge(after, self._waited_for)
        return after

    def array_of(self, buffer: Buffer) -> Array:
        return self._arrays.setdefault(buffer, Array(buffer.kind, buffer.site))

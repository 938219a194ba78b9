"""How long a warp takes with the card to itself: it issues in order, and waits for each result it uses."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from warpwise.gpu.sass import MachineInstruction, Place
from warpwise.hardware import H100
from warpwise.profiler.listing import Entry, Listing
from warpwise.profiler.opcodes import Pipe, access_of, pipe_of
from warpwise.profiler.traffic import Route, Traffic


@dataclass
class _InFlight:
    entry: Entry
    ready: float  # the cycle at which its result arrives
    runs: float  # those that nothing has waited for yet


class Stalls:
    """Cycles by line, summed over all warps. A wait is put down to the line that is waited for."""

    def __init__(self, listing: Listing, routes: dict[Route, Traffic]) -> None:
        self.routes = routes
        self.on_memory: dict[Place, float] = defaultdict(float)  # on global memory
        self.cycles: dict[Place, float] = defaultdict(float)  # on that and all else
        self._now = 0.0
        self._in_flight: dict[object, _InFlight] = {}  # by scoreboard
        self._together: dict[Route, int] = defaultdict(int)  # loads since the last wait for one
        self._lines = 0.0  # that those loads fetch
        for entry, is_rehearsal in _with_loops_twice(listing):
            self._wait(entry, is_rehearsal)
            self._issue(entry, is_rehearsal)

    def _wait(self, entry: Entry, is_rehearsal: bool) -> None:
        awaited = {key: self._in_flight[key] for key in entry.instruction.waits_for if key in self._in_flight}
        if not awaited:
            return
        last = max(awaited.values(), key=lambda each: each.ready)
        cycles, source = max(last.ready - self._now, 0), last.entry.instruction
        access = access_of(source)
        if not (is_rehearsal and last.entry.loop is entry.loop):
            self.cycles[source.place] += cycles * min(entry.runs, last.runs)
            if access and access.space != "shared":
                self.on_memory[source.place] += cycles * min(entry.runs, last.runs)
        if entry.runs < last.runs / 2:  # Most warps do not come this way, and will wait further on.
            last.runs -= entry.runs
            return
        self._now += cycles
        for key in awaited:
            del self._in_flight[key]
        if access and access.space == "global":
            self._together.clear()
            self._lines = 0

    def _issue(self, entry: Entry, is_rehearsal: bool) -> None:
        instruction = entry.instruction
        if instruction.sets is not None:
            ready, earlier = self._now + self._latency(instruction), self._in_flight.get(instruction.sets)
            if not earlier or earlier.ready < ready:
                self._in_flight[instruction.sets] = _InFlight(entry, ready, entry.runs)
        cycles = instruction.stall + (H100.barrier_latency if instruction.name == "BAR" else 0)
        self._now += cycles
        if not is_rehearsal:
            self.cycles[instruction.place] += cycles * entry.runs

    def _latency(self, instruction: MachineInstruction) -> float:
        access = access_of(instruction)
        if not access:
            return H100.shared_latency if pipe_of(instruction) is Pipe.MEMORY else H100.special_latency
        route = Route(instruction.place, access.space, access.kind)
        traffic = self.routes.get(route)
        if not traffic or not traffic.requests or "CONSTANT" in instruction.opcode:
            return H100.l1_latency
        replays = max(traffic.wavefronts, traffic.l2_lines, traffic.on_one_bank) / traffic.requests - 1
        if access.space == "shared":
            return H100.shared_latency + 2 * replays
        # Of several loads that are in flight together, it takes only one to miss.
        self._together[route] += 1
        past_l1 = min(self._together[route] * traffic.l1_misses / traffic.requests, 1)
        past_l2 = min(self._together[route] * traffic.l2_misses / traffic.requests, 1)
        beyond = past_l1 * (H100.l2_latency - H100.l1_latency) + past_l2 * (
            H100.dram_latency - H100.l2_latency
        )
        # Some lines are further away than others, and a warp waits for the furthest.
        self._lines += traffic.l2_lines / (traffic.l1_misses or 1)
        slowest = 1 + (H100.furthest - 1) * (1 - 1 / max(self._lines, 1))
        return H100.l1_latency + beyond * slowest + 2 * replays


def _with_loops_twice(listing: Listing) -> Iterator[tuple[Entry, bool]]:
    """An iteration may wait for what the one before has started, so each loop is first *rehearsed*."""
    for loop, group in groupby(listing, lambda entry: entry.loop):
        entries = list(group)
        for is_rehearsal in (True, False) if loop else (False,):
            yield from ((entry, is_rehearsal) for entry in entries)

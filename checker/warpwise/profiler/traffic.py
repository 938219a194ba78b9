"""The memory traffic of each line, as the compiled kernel makes it."""

from collections import defaultdict
from dataclasses import dataclass, fields, replace
from typing import NamedTuple

from warpwise.gpu.sass import Place
from warpwise.hardware import BURST, LINE, SECTOR, WARP
from warpwise.profiler.caches import Caches, Journey
from warpwise.profiler.contention import is_merged, looks_first
from warpwise.profiler.launch import Launch, place_of
from warpwise.profiler.listing import Listing
from warpwise.profiler.occupancy import Occupancy
from warpwise.profiler.opcodes import access_of
from warpwise.sim import ir
from warpwise.staging.threads import Agent

_WIDEST_WAVEFRONT = 8  # the most bytes that one serves to each lane, when lanes share them


class Route(NamedTuple):
    place: Place
    space: str
    kind: str


@dataclass
class Traffic:
    """Totals for the launch. A *request* is one warp's access."""

    requests: float = 0
    lanes: float = 0
    bytes: float = 0  # that the lanes want
    sectors: float = 0
    lines: float = 0
    wavefronts: float = 0
    conflicts: float = 0  # the wavefronts beyond the least possible
    words: float = 0  # of constant memory: how many different ones the lanes ask for
    on_one_cell: float = 0  # of atomics: the most lanes of each request that want the same cell
    on_one_bank: float = 0
    l2_sectors: float = 0
    l2_lines: float = 0
    l2_copies: float = 0  # those of the sectors that a copy engine reads
    l2_updates: float = 0  # the sectors that are changed in part, which the cache has to read too
    dram_bytes: float = 0
    scattered_bytes: float = 0  # those of them that lie far from any other
    l1_misses: float = 0  # the requests that wait for the L2 cache
    l2_misses: float = 0  # and for DRAM

    def scale(self, factor: float, *names: str) -> None:
        for name in names:
            setattr(self, name, factor * getattr(self, name))


def traffic_of(launch: Launch, listing: Listing, occupancy: Occupancy) -> dict[Route, Traffic]:
    journeys = Caches(launch, occupancy).journeys
    routes: dict[Route, Traffic] = defaultdict(Traffic)
    for op, costs in launch.costs.items():
        if isinstance(op, ir.Access):
            traffic = routes[Route(place_of(op.site), op.space, op.kind)]
            for name in (each.name for each in fields(Traffic)):
                setattr(traffic, name, getattr(traffic, name) + costs.get(name, 0))
            if op in journeys:
                _add_journey(traffic, op, journeys[op], launch, listing)

    compiled: dict[Route, Traffic] = defaultdict(Traffic)
    for instruction, runs, _ in listing:
        if access := access_of(instruction):
            each = compiled[Route(instruction.place, access.space, access.kind)]
            each.requests += runs
            each.bytes += runs * access.width * WARP
    for route in [*routes, *(route for route in compiled if route not in routes)]:
        if route.space == "local":
            routes[route] = _in_local_memory(routes[route], compiled[route], route.kind)
        elif route.space != "constant" and route.kind != "atomic" and route.place not in launch.with_ptx:
            _keep_only(routes[route], compiled[route], route.kind)
    return {route: traffic for route, traffic in routes.items() if traffic.bytes}


def _add_journey(traffic: Traffic, op: ir.Access, journey: Journey, launch: Launch, listing: Listing) -> None:
    costs = launch.costs[op]
    requests, sectors, lines = costs["requests"], costs["sectors"], costs["lines"]
    if not requests:  # TMA moves whole lines
        sectors, lines = costs["bytes"] / SECTOR, costs["bytes"] / LINE
    elif op.kind == "load":
        sectors, lines = journey.l2_sectors, journey.l2_sectors * lines / sectors
    elif op.kind == "atomic" and not (is_merged(op, listing) or looks_first(op)):
        sectors, lines = costs["sector_turns"], costs["line_turns"]
    traffic.l2_sectors += sectors  # The L1 cache passes each write on.
    traffic.l2_lines += lines
    if op.agent is not Agent.THREAD and op.kind == "load":  # past the L1 cache, straight to shared memory
        traffic.l2_copies += sectors
        traffic.l2_lines -= lines
        traffic.wavefronts = traffic.conflicts = traffic.lines = 0
    if op.kind == "atomic" or (op.kind == "store" and costs["bytes"] < 0.75 * sectors * SECTOR):
        traffic.l2_updates += sectors
    moved = BURST * (journey.read_bursts + journey.written_bursts + journey.fills)
    traffic.dram_bytes += moved
    traffic.scattered_bytes += moved * costs["far apart"] / (costs["lanes"] or 1)
    # A request waits for its slowest sector. Lanes that follow a stride all hit or all miss together.
    chances = costs["sectors"] / requests if launch.is_scattered(op) else 1
    past_l1 = min(journey.l2_sectors / journey.sectors, 1)
    past_l2 = min(journey.read_bursts * BURST / SECTOR / journey.sectors, past_l1)
    traffic.l1_misses += requests * (1 - (1 - past_l1) ** chances)
    traffic.l2_misses += requests * (1 - (1 - past_l2) ** chances)


def _keep_only(written: Traffic, compiled: Traffic, kind: str) -> None:
    """The compiler keeps a value in a register rather than load it again, and merges adjacent accesses."""
    if compiled.requests >= written.requests:
        return
    if kind == "store" and compiled.requests:
        share = compiled.bytes / WARP / written.requests * written.lanes / written.bytes
        written.scale(min(share, 1), "l2_sectors", "l2_lines", "l2_updates")
    written.scale(compiled.requests / written.requests, "wavefronts", "conflicts", "lines")
    written.wavefronts = max(written.wavefronts, compiled.bytes / WARP / _WIDEST_WAVEFRONT)


def _in_local_memory(written: Traffic, compiled: Traffic, kind: str) -> Traffic:
    """Only the compiler knows which local arrays are not in registers, and what it has spilled."""
    if written.requests:
        each_lane = written.bytes / written.lanes
        written.scale(min(compiled.bytes / WARP / each_lane / written.requests, 1), *vars(written))
    else:
        lines = max(compiled.bytes / LINE, compiled.requests)
        written = replace(compiled, sectors=lines * LINE / SECTOR, lines=lines, wavefronts=lines)
    if kind == "store" and not written.l2_sectors:  # What was not followed is taken to stay in the caches.
        written.l2_sectors, written.l2_lines = written.sectors, written.lines
    return written

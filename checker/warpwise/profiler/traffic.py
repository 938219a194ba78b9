"""The memory traffic of each line, as the compiled kernel makes it."""

from collections import defaultdict
from dataclasses import dataclass, fields
from typing import NamedTuple

from warpwise.gpu.sass import Place
from warpwise.hardware import BANK_BYTES, BURST, H100, SECTOR, WARP
from warpwise.profiler.caches import Caches
from warpwise.profiler.launch import Launch, place_of
from warpwise.profiler.listing import Listing
from warpwise.profiler.occupancy import Occupancy
from warpwise.profiler.opcodes import access_of
from warpwise.sim import ir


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
    words: float = 0  # of local or constant memory: how many different ones the lanes ask for
    on_one_cell: float = 0  # of atomics: the most lanes of each request that want the same cell
    on_one_bank: float = 0
    irregular: float = 0  # the lanes whose address does not carry on from the two before
    l2_sectors: float = 0
    l2_lines: float = 0
    dram_bytes: float = 0
    l1_misses: float = 0  # the requests that wait for the L2 cache
    l2_misses: float = 0  # and for DRAM

    def scaled(self, factor: float, *names: str) -> None:
        for name in names:
            setattr(self, name, factor * getattr(self, name))


def traffic_of(launch: Launch, listing: Listing, occupancy: Occupancy) -> dict[Route, Traffic]:
    journeys = Caches(launch, occupancy).journeys
    routes: dict[Route, Traffic] = defaultdict(Traffic)
    for op, costs in launch.costs.items():
        if not isinstance(op, ir.Access):
            continue
        traffic = routes[Route(place_of(op.site), next(iter(op.array.origins)).space, op.kind)]
        for name in (each.name for each in fields(Traffic)):
            setattr(traffic, name, getattr(traffic, name) + costs.get(name, 0))
        if journey := journeys.get(op):
            traffic.l2_sectors += journey.l2_sectors if op.kind == "load" else max(costs["sectors"], journey.sectors)
            traffic.l2_lines += journey.l2_lines if op.kind == "load" else max(costs["lines"], journey.l2_lines)
            traffic.dram_bytes += BURST * (journey.read_bursts + journey.written_bursts + journey.fills)
            # A request waits for its slowest sector. Regular lanes all hit or all miss together.
            requests = costs["requests"]
            chances = costs["sectors"] / requests if costs["irregular"] > costs["lanes"] / 2 else 1
            missed = min(journey.l2_sectors / journey.sectors, 1)
            traffic.l1_misses += requests * (1 - (1 - missed) ** chances)
            missed = min(journey.read_bursts * BURST / SECTOR / journey.sectors, missed)
            traffic.l2_misses += requests * (1 - (1 - missed) ** chances)
    _correct_for_compiler(routes, launch, listing)
    for route, traffic in routes.items():
        if route.space == "local":
            _spill(traffic, route.kind, occupancy)
    return {route: traffic for route, traffic in routes.items() if traffic.bytes}


def _correct_for_compiler(routes: dict[Route, Traffic], launch: Launch, listing: Listing) -> None:
    """It keeps values in registers, merges neighbouring loads, and spills what does not fit."""
    requests: dict[Route, float] = defaultdict(float)
    widths: dict[Route, float] = defaultdict(float)
    for instruction, runs, _ in listing:
        if access := access_of(instruction):
            route = Route(instruction.place, access.space, access.kind)
            requests[route] += runs
            widths[route] += runs * access.width
    instructions = {place_of(op.site) for op in launch.program.ops if isinstance(op, ir.Issue)}
    for route in routes.keys() | requests.keys():
        traffic = routes[route]
        if route.space == "local":
            words = traffic.words / traffic.requests if traffic.requests else 1
            compiled = min(requests[route], traffic.requests or requests[route])
            routes[route] = Traffic(compiled, bytes=WARP * widths[route], words=compiled * words)
        elif route.space != "constant" and route.place not in instructions and requests[route] < traffic.requests:
            kept = requests[route] / traffic.requests
            if route.kind != "atomic":
                least = widths[route] / BANK_BYTES / 2  # A wavefront serves at most 8 bytes to each lane.
                traffic.scaled(kept, "wavefronts", "conflicts", "lines")
                traffic.wavefronts = max(traffic.wavefronts, least)
            if route.kind == "store" and requests[route]:
                traffic.scaled(min(widths[route] * traffic.lanes / traffic.bytes / traffic.requests, 1), "l2_sectors", "l2_lines")


def _spill(traffic: Traffic, kind: str, occupancy: Occupancy) -> None:
    """Local memory is global memory, arranged so that the same word of a warp's lanes makes one line."""
    on_sm = (occupancy.stack_bytes or 0) * occupancy.warps_at_once * WARP
    on_card = (occupancy.stack_bytes or 0) * min(occupancy.resident, occupancy.geometry.blocks) * occupancy.geometry.block_threads
    past_l1 = max(1 - occupancy.l1_bytes / max(on_sm, 1), 0)
    past_l2 = max(1 - H100.l2_bytes / max(on_card, 1), 0)
    traffic.wavefronts = traffic.lines = max(traffic.words, traffic.bytes / WARP / BANK_BYTES)
    traffic.sectors = max(traffic.words, traffic.bytes / SECTOR)
    traffic.l2_sectors = traffic.sectors * (past_l1 if kind == "load" else 1)
    traffic.l2_lines = traffic.lines * (past_l1 if kind == "load" else 1)
    traffic.dram_bytes = traffic.sectors * SECTOR * past_l2
    traffic.l1_misses, traffic.l2_misses = traffic.requests * past_l1, traffic.requests * past_l2

"""What each line does that it need not: the same work could be had for less."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from warpwise.gpu.sass import Place
from warpwise.hardware import H100, SECTOR, WARP
from warpwise.profiler.contention import is_merged
from warpwise.profiler.demands import Demands
from warpwise.profiler.launch import place_of
from warpwise.profiler.opcodes import is_float64
from warpwise.profiler.units import few, many
from warpwise.sim import ir
from warpwise.sim.numeric import F64
from warpwise.sim.sampling.tally import Costs

_OfMemory = Literal["strided", "scattered", "conflicts", "constant", "local"]
_OfAtomics = Literal["one cell", "few cells", "warp on a cell", "retries"]
Kind = _OfMemory | _OfAtomics | Literal["idle", "float64", "division"]
"""Each has a cure of the same name."""

_DOING = {"load": "reading", "store": "writing", "atomic": "updating"}
_WORTH_SAYING = 1.5  # times the least possible
_LEAST_SHARE = 0.02  # of the instructions, for a line's to be worth a word


@dataclass(frozen=True)
class Waste:
    kind: Kind
    place: Place
    words: str
    amount: float  # for comparing wastes of one kind
    op: ir.Access | None = None


def wastes(demands: Demands) -> list[Waste]:
    found = []
    for op, costs in demands.launch.costs.items():
        if isinstance(op, ir.Access) and op.space != "local" and costs["requests"]:
            of_atomic = _of_atomic(op, costs, demands) if op.kind == "atomic" else None
            found.append(of_atomic or _of_access(op, costs, demands))
    return [*filter(None, found), *_of_instructions(demands), *_of_local_memory(demands)]


def _of_atomic(op: ir.Access, costs: Costs, demands: Demands) -> Waste | None:
    place, hottest = place_of(op.site), demands.contention.hottest.get(op, 0)
    together = costs["on_one_cell"] / costs["requests"]
    # A few atomics on one cell, such as one for each block, are harmless beside the rest of a launch.
    if (
        hottest > 1
        and demands.contention.cycles.get(place, 0) / H100.clock > max(demands.telling.values()) / 4
    ):
        if hottest > costs["lanes"] / 2:
            return Waste(
                "one cell", place, f"{many(hottest)} atomics take turns on one cell of `{op.label}`", hottest
            )
        words = f"of {many(costs['lanes'])} atomics on `{op.label}`, {many(hottest)} take turns on one cell"
        return Waste("few cells", place, words, hottest)
    if together >= 4 and not is_merged(op, demands.listing):
        words = f"{few(together)} lanes of a warp take turns with atomics on one cell of `{op.label}`"
        return Waste("warp on a cell", place, words, together)
    if op.space == "shared" and op.array.dtype.kind == "f":
        words = (
            f"shared memory has no atomics for floats, so lanes try again and again to update `{op.label}`"
        )
        return Waste("retries", place, words, costs["requests"])
    return None


def _of_access(op: ir.Access, costs: Costs, demands: Demands) -> Waste | None:
    place, requests, doing = place_of(op.site), costs["requests"], f"{_DOING[op.kind]} `{op.label}`"
    if op.space == "global":
        sectors, wanted = costs["sectors"] / requests, costs["bytes"] / requests
        # A row that starts in the middle of a sector needs one more, which is not worth a word.
        if sectors >= _WORTH_SAYING * max(wanted / SECTOR, 1) + 2:
            moved = f"{round(sectors)} sectors, or {round(sectors) * SECTOR:,} bytes"
            words = f"{doing}, a warp moves {moved}, for {few(wanted)} that it wants"
            kind: Kind = "scattered" if demands.launch.is_scattered(op) else "strided"
            # The L1 cache may save a load's trips, but never a store's.
            return Waste(kind, place, words, costs["sectors"] * (1 if op.kind == "load" else 2), op)
    elif op.space == "shared":
        needed, least = costs["wavefronts"] / requests, (costs["wavefronts"] - costs["conflicts"]) / requests
        if needed >= _WORTH_SAYING * least:
            words = f"{doing}, a warp needs {few(needed)} wavefronts where {few(least)} would do"
            return Waste("conflicts", place, words, costs["conflicts"])
    elif costs["words"] >= _WORTH_SAYING * requests:
        words = (
            f"{doing}, a warp asks for {few(costs['words'] / requests)} constants, which come one at a time"
        )
        return Waste("constant", place, words, costs["words"])
    return None


def _of_instructions(demands: Demands) -> Iterator[Waste]:
    launch, listing = demands.launch, demands.listing
    issued, in_float64 = listing.runs_by_line(), listing.runs_by_line(is_float64)
    is_meant = any(each.dtype == F64 for each in launch.program.allocations if each.space == "global")
    for place, runs in issued.items():
        if not place or runs < _LEAST_SHARE * sum(issued.values()):
            continue
        lanes = launch.lanes_at(place)
        if lanes * _WORTH_SAYING <= WARP and place not in launch.with_ptx:
            yield Waste(
                "idle", place, f"a warp runs with {few(lanes)} of its {WARP} lanes", runs * (WARP - lanes)
            )
        if in_float64[place] > _LEAST_SHARE * runs and not is_meant:
            yield Waste(
                "float64",
                place,
                "a constant or an integer makes this float64: wrap it in `float32(…)`",
                in_float64[place],
            )
        # It starts from a reciprocal, unless the compiler has worked out the divisor.
        if launch.divisions(place) and any(each.endswith(".RP") for each in listing.opcodes_at(place)):
            yield Waste("division", place, "`//` or `%` by a variable takes dozens of instructions", runs)


def _of_local_memory(demands: Demands) -> Iterator[Waste]:
    requests: dict[Place, float] = defaultdict(float)
    for route, traffic in demands.routes.items():
        if route.space == "local":
            requests[route.place] += traffic.requests
    for place, amount in requests.items():
        here = (op for op in demands.launch.program.accesses if place_of(op.site) == place)
        name = next((f"`{op.label}`" for op in here if op.space == "local"), "a value that has spilled")
        yield Waste("local", place, f"{name} is in local memory, not in registers", amount)

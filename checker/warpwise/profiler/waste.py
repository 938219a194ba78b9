"""What each line does that it need not: the same work could be had for less."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from warpwise.gpu.sass import Place
from warpwise.hardware import SECTOR, WARP
from warpwise.profiler.demands import Demands
from warpwise.profiler.launch import place_of
from warpwise.profiler.opcodes import is_float64
from warpwise.profiler.units import few, many
from warpwise.sim import ir
from warpwise.sim.numeric import F64
from warpwise.sim.sampling.tally import Costs

Kind = Literal["strided", "scattered", "conflicts", "one cell", "constant", "local", "idle", "float64", "division"]
_VERBS = {"load": "reading", "store": "writing", "atomic": "an atomic on"}
_WORTH_SAYING = 1.5  # times the least possible


@dataclass(frozen=True)
class Waste:
    kind: Kind
    place: Place
    words: str
    amount: float  # for comparing wastes of one kind
    op: ir.Access | None = None


def wastes(demands: Demands) -> list[Waste]:
    launch = demands.launch
    found = [
        waste
        for op, costs in launch.costs.items()
        if isinstance(op, ir.Access) and costs["requests"]
        for waste in _of_access(op, costs, demands)
    ]
    return [*found, *_of_instructions(demands)]


def _of_access(op: ir.Access, costs: Costs, demands: Demands) -> Iterator[Waste]:
    place, requests, doing = place_of(op.site), costs["requests"], f"{_VERBS[op.kind]} `{op.label}`"
    if op.kind == "atomic":
        if words := demands.contention.describe(op):
            yield Waste("one cell", place, words, requests, op)
        return
    sectors, least = costs["sectors"] / requests, max(costs["bytes"] / requests / SECTOR, 1)
    if sectors >= _WORTH_SAYING * least:
        is_scattered = demands.launch.is_scattered(op)
        wanted = f"{few(costs['bytes'] / requests)} bytes that it wants"
        words = f"{doing}, a warp moves {few(sectors)} sectors of {SECTOR} bytes for the {wanted}"
        yield Waste("scattered" if is_scattered else "strided", place, words, costs["sectors"], op)
    elif costs["wavefronts"] >= _WORTH_SAYING * (costs["wavefronts"] - costs["conflicts"]) > 0 and not sectors:
        needed, fewest = costs["wavefronts"] / requests, (costs["wavefronts"] - costs["conflicts"]) / requests
        words = f"{doing}, a warp needs {few(needed)} wavefronts where {few(fewest)} would do"
        yield Waste("conflicts", place, words, costs["conflicts"], op)
    elif op.space == "constant" and costs["words"] >= _WORTH_SAYING * requests:
        words = f"{doing}, a warp asks for {few(costs['words'] / requests)} constants, which come one at a time"
        yield Waste("constant", place, words, costs["words"], op)


def _of_instructions(demands: Demands) -> Iterator[Waste]:
    launch = demands.launch
    issued: dict[Place, float] = defaultdict(float)
    in_float64: dict[Place, float] = defaultdict(float)
    for instruction, runs, _ in demands.listing:
        issued[instruction.place] += runs
        in_float64[instruction.place] += runs * is_float64(instruction)
    arguments_have_float64 = any(each.dtype == F64 for each in launch.program.allocations if each.space == "global")
    total = sum(issued.values())
    for place, runs in issued.items():
        if not place or runs < total / 50:
            continue
        lanes = launch.lanes_at(place)
        if lanes * _WORTH_SAYING <= WARP:
            yield Waste("idle", place, f"a warp runs this with {few(lanes)} of its {WARP} lanes", runs * (1 - lanes / WARP))
        if in_float64[place] > runs / 50 and not arguments_have_float64:
            yield Waste("float64", place, "this computes in float64, though no array has that type", in_float64[place])
        if launch.divisions(place):
            yield Waste("division", place, "`//` or `%` by a variable takes dozens of instructions", runs)
    local: dict[Place, float] = defaultdict(float)
    for route, traffic in demands.routes.items():
        if route.space == "local":
            local[route.place] += traffic.requests
    for place, requests in local.items():
        labels = {op.label for op in launch.program.accesses if op.space == "local" and place_of(op.site) == place}
        names = " and ".join(f"`{label}`" for label in sorted(labels)) or "a value that has spilled"
        yield Waste("local", place, f"{names} {'are' if len(labels) > 1 else 'is'} in local memory, not in registers", requests)

"""One profile from start to end: sample the launch, weigh its instructions, and see what takes longest."""

import gc
import math
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from warpwise.diagnostics.findings import Fault, Finding
from warpwise.gpu.compiler import resources_in
from warpwise.gpu.machine import NoGpu
from warpwise.gpu.sass import compiled_for_h100, disassembled
from warpwise.hardware import (
    H100,
    H100_CAPABILITY,
    H100_FLOAT32_FLOPS,
    WARP_SCHEDULERS,
)
from warpwise.profiler import rough
from warpwise.profiler.cures import CURES
from warpwise.profiler.demands import Demands
from warpwise.profiler.diagnosis import Doctor
from warpwise.profiler.frequencies import weighed
from warpwise.profiler.launch import Launch
from warpwise.profiler.occupancy import Occupancy
from warpwise.profiler.opcodes import flops_of, is_float64
from warpwise.profiler.report import Line, Report, Roofline
from warpwise.profiler.waste import Waste, wastes
from warpwise.sim.arguments import leaves
from warpwise.sim.geometry import Geometry
from warpwise.sim.run import translated
from warpwise.sim.sampling.sample import Sampler
from warpwise.source.function import Function

_TOO_UNEVEN = 0.15  # the standard error of the mean work, over that mean
_MUCH_MEMORY = sys.maxsize // 32  # of all that can be addressed: 64 MB in a browser
_COUNTS = ("sectors", "bytes", "wavefronts", "conflicts", "l2_sectors", "dram_bytes")


def report_on(
    kernel: Function,
    geometry: Geometry,
    arguments: Sequence[Any],
    shared_bytes: int = 0,
    fills_card: bool = False,
    use_compiler: bool = True,
    is_a_small_case: bool = False,
) -> Report:
    """Raises `Fault` if the kernel cannot run.

    With `fills_card`, the grid is as many blocks as fit. If the launch `is_a_small_case`, whose size is not
    the student's choice, the limit that counts is that of a larger one.
    """
    try:
        return _profiled(kernel, geometry, arguments, shared_bytes, fills_card, use_compiler, is_a_small_case)
    finally:
        # A program has cycles, so it would keep its arguments alive while the next profile's are made.
        if sum(getattr(leaf, "nbytes", 0) for leaf in leaves(tuple(arguments))) > _MUCH_MEMORY:
            gc.collect()


def _profiled(
    kernel: Function,
    geometry: Geometry,
    arguments: Sequence[Any],
    shared_bytes: int,
    fills_card: bool,
    use_compiler: bool,
    is_a_small_case: bool,
) -> Report:
    geometry.require_launchable()
    program = translated(kernel, geometry, arguments, shared_bytes, {}, allow_negative_indices=True)
    occupancy, code = Occupancy(geometry, program.shared_bytes), None
    not_compiled = "the compiler was left out"
    try:
        if use_compiler:
            cubin, log = compiled_for_h100(kernel, arguments)
            resources = resources_in(log, geometry.block_threads, shared_bytes, H100_CAPABILITY)
            occupancy = Occupancy(
                geometry, resources.shared_bytes, resources.registers, resources.stack_bytes
            )
            code = disassembled(cubin, kernel)
    except NoGpu as problem:
        not_compiled = str(problem)
    except Fault as fault:
        not_compiled = f"the compiler refuses the kernel ({fault.finding.summary})"
    if not occupancy.blocks_per_sm:
        threads = f"{geometry.block_threads:,} threads with {occupancy.registers} each"
        raise Fault(Finding("error", f"an H100 has too few registers for a block of {threads}"))
    if fills_card:
        geometry = Geometry.of(occupancy.resident, geometry.block)
        occupancy = replace(occupancy, geometry=geometry)
        program = translated(kernel, geometry, arguments, shared_bytes, {}, allow_negative_indices=True)
    sampler = Sampler(program, geometry)
    sampler.take()
    launch = Launch(sampler)
    demands = Demands(
        launch, weighed(code, launch) if code else rough.guessed(launch), occupancy, is_a_small_case
    )
    return _report(kernel.name, demands, None if code else not_compiled)


def _report(name: str, demands: Demands, not_compiled: str | None) -> Report:
    launch, found = demands.launch, wastes(demands)
    limit, why, cure = Doctor(demands, found).diagnosis()
    seconds = {part.value: float(demand.seconds) for part, demand in demands.parts.items() if demand.seconds}
    skipped = {loop.site for each in launch.sampler.rounds for loop in each.skipped}
    return Report(
        name,
        float(demands.seconds),
        limit,
        why,
        CURES[cure].words,
        CURES[cure].puzzle,
        lines=tuple(_lines(demands, found)),
        demands=dict(sorted(seconds.items(), key=lambda item: item[1], reverse=True)),
        occupancy=demands.occupancy,
        spills=any(route.space == "local" for route in demands.routes),
        roofline=_roofline(demands),
        sampled_blocks=len(launch.sampled),
        shortened_loops=tuple(sorted(skipped, key=lambda site: (site.file, site.line))),
        not_compiled=not_compiled,
        warnings=tuple(_warnings(launch.sampler)),
    )


def _lines(demands: Demands, found: list[Waste]) -> Iterator[Line]:
    """A line of a device function stands once, for all the calls."""
    shares, places = demands.shares(), defaultdict(list)
    issued = demands.listing.runs_by_line()
    for place in demands.launch.sites:
        if issued[place] or shares.get(place):
            places[place[0]].append(place)
    for line in sorted(places):
        here = places[line]
        traffic = [each for route, each in demands.routes.items() if route.place in here]
        counts = {name: sum(getattr(each, name) for each in traffic) for name in _COUNTS}
        counts["instructions"] = sum(issued[place] for place in here)
        counts["lanes"] = demands.launch.lanes_at(max(here, key=issued.__getitem__))
        words = dict.fromkeys(each.words for each in found if each.place in here)
        share = float(sum(shares.get(place, 0) for place in here))
        counts = {name: float(count) for name, count in counts.items()}
        yield Line(demands.launch.sites[here[0]], share, tuple(words), counts)


def _roofline(demands: Demands) -> Roofline:
    launch = demands.launch
    flops = {"float32": 0.0, "float64": 0.0}
    for instruction, runs, _ in demands.listing:
        if flops_of(instruction) and instruction.place:
            kind = "float64" if is_float64(instruction) else "float32"
            flops[kind] += flops_of(instruction) * runs * launch.lanes_at(instruction.place)
    flops["tensor cores"] = 2 * sum(costs.get("tensor_multiply_adds", 0) for costs in launch.costs.values())
    peaks = {
        "float32": H100_FLOAT32_FLOPS,
        "float64": H100_FLOAT32_FLOPS / WARP_SCHEDULERS / H100.float64,
        "tensor cores": H100.wgmma_flops,
    }
    kind = max(flops, key=flops.__getitem__)
    return Roofline(float(sum(flops.values())), float(demands.dram_bytes), peaks[kind], kind)


def _warnings(sampler: Sampler) -> Iterator[str]:
    for finding in sampler.findings[:1]:
        advice = "Such accesses are left out. Mend that first: `simulate`, on a small input, says more."
        yield f"on line {finding.remarks[0].site.line}, {finding.summary}. {advice}"
    sampled = sum(len(each.blocks) for each in sampler.rounds)
    if sampled < sampler.geometry.blocks and sampler.unevenness() > _TOO_UNEVEN * math.sqrt(sampled):
        yield "the blocks differ too much in their work for so small a sample, so the estimate is rougher."
    if not all(each.finished for each in sampler.rounds):
        yield "a loop with no foreseeable end was stopped, so the real time is longer, perhaps far longer."

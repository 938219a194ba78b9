"""From the part of the card that takes longest to a limit's name, its cause, and a cure."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from warpwise.diagnostics.wording import plural
from warpwise.gpu.sass import MachineInstruction, Place
from warpwise.hardware import H100, H100_MULTIPROCESSORS, WARP, WARP_SCHEDULERS
from warpwise.profiler.demands import Demands, Part
from warpwise.profiler.opcodes import Pipe, flops_of, is_float64, pipe_of
from warpwise.profiler.report import Limit
from warpwise.profiler.units import duration, few, many, size
from warpwise.profiler.waste import Kind, Waste

_OF_GLOBAL_MEMORY: tuple[Kind, ...] = "strided", "scattered", "local"
_OF_ATOMICS: tuple[Kind, ...] = "one cell", "few cells", "warp on a cell", "retries"
_LIMITS: dict[Kind, Limit] = {
    "conflicts": "bank conflicts",
    **dict.fromkeys(_OF_ATOMICS, "contended atomics"),
}
_UNEVEN = "a few of the blocks have most of the work, and the card waits for them"
_CLOSE_BEHIND = 0.75  # If DRAM is busy for this share of as long as the limit, little can be gained.
_NEARLY = 0.9  # Waiting is not the limit if a part of the card is busy for this share of as long.


class Diagnosis(NamedTuple):
    limit: Limit
    why: str
    cure: str  # a key of `CURES`


class Doctor:
    def __init__(self, demands: Demands, wastes: list[Waste]) -> None:
        self.demands, self.wastes = demands, wastes
        self.launch, self.occupancy = demands.launch, demands.occupancy
        seconds = {
            part: each * (_NEARLY if part is Part.WAITING else 1) for part, each in demands.telling.items()
        }
        self.part = max(seconds, key=seconds.__getitem__)
        self.demand = demands.parts[self.part]
        self.held = sum(each.nbytes for each in self.launch.program.allocations if each.space == "global")

    def diagnosis(self) -> Diagnosis:
        by_part: dict[Part, Callable[[], Diagnosis]] = {
            Part.DRAM: self._dram,
            Part.L2: self._l2,
            Part.L1: self._l1,
            Part.ATOMICS: self._atomics,
            Part.SCHEDULERS: self._schedulers,
            Part.TENSOR: self._tensor_cores,
            Part.WAITING: self._waiting,
            Part.BLOCKS: self._blocks,
        }
        if self.demands.is_tiny or self.demands.is_a_small_case:
            return self._at_a_larger_size(by_part[self.part])
        if self.part in (Part.L1, Part.SCHEDULERS, Part.TENSOR) and self.demand.imbalance >= 2:
            if self._has_few_blocks:
                return Diagnosis("too few blocks", f"{self._idle_sms()}.", "more blocks")
            return Diagnosis("too few blocks", f"{_UNEVEN}.", "share")
        return by_part[self.part]()

    def _at_a_larger_size(self, diagnose: Callable[[], Diagnosis]) -> Diagnosis:
        now: Limit = "launch overhead" if self.demands.is_tiny else "too few blocks"
        why = "this launch is too small to keep a card busy."
        if self.demands.is_tiny:
            why = f"any launch takes {duration(H100.launch_seconds)}, which is longer than this one's work."
        if not self.demand.seconds:
            return Diagnosis(now, why, "more work")
        limit, cause, cure = diagnose()
        return Diagnosis(now, f"{why} With many more such blocks it would be {limit}: {cause}", cure)

    # What the parts have in common

    def _share(self, place: Place) -> float:
        return self.demand.by_line.get(place, 0) / (sum(self.demand.by_line.values()) or 1)

    def _worst(self, *kinds: Kind, share: float = 1 / 3) -> Waste | None:
        """Of these kinds of waste, the worst on the costliest line, if their lines have this share."""
        found = [each for each in self.wastes if each.kind in kinds]
        if sum(map(self._share, {each.place for each in found})) < share:
            return None
        return max(found, key=lambda each: (self._share(each.place), each.kind in _OF_ATOMICS, each.amount))

    def _blame(self, limit: Limit, waste: Waste) -> Diagnosis:
        cure: str = waste.kind
        if waste.kind == "strided" and self._is_transpose(waste):
            cure = "turned"
        elif waste.kind == "strided" and self._is_a_row_for_each_thread(waste):
            cure = "rows"
        if waste.kind in ("one cell", "few cells") and waste.amount < 2 * self.launch.geometry.blocks:
            cure = "fewer blocks"  # A block makes about one atomic on the cell already.
        if waste.kind == "idle" and self.launch.lanes_at(waste.place) <= 1:
            cure = "share"
        return Diagnosis(_LIMITS.get(waste.kind, limit), f"on line {waste.place[0][1]}, {waste.words}.", cure)

    def _is_transpose(self, waste: Waste) -> bool:
        """Whether a copy between matrices is coalesced on its other side, which swapping would spoil."""
        costs = self.launch.costs
        accesses = [op for op in self.launch.program.accesses if op.space == "global" and op in costs]
        others = [op for op in accesses if all(each.op is not op for each in self.wastes)]
        if not waste.op or len(accesses) != 2 or len(others) != 1 or others[0].kind == waste.op.kind:
            return False
        sizes = {origin.size for op in accesses for origin in op.array.origins}
        return len(sizes) == 1 and costs[others[0]]["lanes"] == costs[waste.op]["lanes"]

    def _is_a_row_for_each_thread(self, waste: Waste) -> bool:
        """Whether threads in a line boil rows down to a result each, so that there is nothing to swap."""
        geometry = self.launch.geometry
        results = self._total("lanes", "global", "store", "atomic")
        is_reduction = waste.op is not None and self.launch.costs[waste.op]["lanes"] >= WARP * results
        return is_reduction and geometry.block[0] == geometry.block_threads

    @property
    def _has_few_blocks(self) -> bool:
        return self.launch.geometry.blocks <= H100_MULTIPROCESSORS / 2

    def _idle_sms(self) -> str:
        blocks = self.launch.geometry.blocks
        idle = f"{H100_MULTIPROCESSORS - blocks} of the card's {H100_MULTIPROCESSORS} SMs are idle"
        return f"the grid has {plural(blocks, 'block')}, so {idle}"

    def _total(self, name: str, space: str, *kinds: str) -> float:
        routes = self.demands.routes.items()
        return sum(
            getattr(each, name) for route, each in routes if route.space == space and route.kind in kinds
        )

    def _issued(self, chosen: Callable[[MachineInstruction], object] = lambda each: True) -> float:
        return sum(self.demands.listing.runs_by_line(chosen).values())

    @property
    def _is_barrier_tree(self) -> bool:
        """Whether a thread passes several barriers for each value that it loads from global memory."""
        return (
            self._issued(lambda each: each.name == "BAR") > 2 * self._total("requests", "global", "load") > 0
        )

    # The parts

    def _dram(self) -> Diagnosis:
        moved, wanted = self.demands.dram_bytes, self._total("bytes", "global", "load", "store", "atomic")
        if moved > 1.5 * min(wanted, self.held) and (waste := self._worst(*_OF_GLOBAL_MEMORY)):
            return self._blame("memory bandwidth", waste)
        if min(moved, wanted) > 2.5 * self.held:
            why = f"it moves {size(moved)}, by going over arrays of {size(self.held)} again and again."
            return Diagnosis("memory bandwidth", why, "reuse")
        why = f"it moves {size(moved)}, and DRAM delivers {size(H100.dram_bytes)} in a second."
        return Diagnosis("memory bandwidth", why, "fewer bytes")

    def _l2(self) -> Diagnosis:
        if waste := self._worst(*_OF_ATOMICS, *_OF_GLOBAL_MEMORY):
            return self._blame("L2 traffic", waste)
        if (
            self._total("l2_sectors", "global", "atomic")
            > self._total("l2_sectors", "global", "load", "store") / 2
        ):
            why = f"the L2 cache has to carry out {many(self._total('lanes', 'global', 'atomic'))} atomics."
            return Diagnosis("L2 traffic", why, "few cells")
        sectors = many(self._total("l2_sectors", "global", "load", "store"))
        why = f"{sectors} sectors pass between the L2 cache and the SMs, for arrays of {size(self.held)}."
        return Diagnosis("L2 traffic", why, "larger tiles" if self.occupancy.shared_bytes else "reuse")

    def _l1(self) -> Diagnosis:
        if waste := self._worst("conflicts", "constant", *_OF_ATOMICS, *_OF_GLOBAL_MEMORY):
            return self._blame("L1 traffic", waste)
        if (
            self._is_barrier_tree
            or self._issued(lambda each: each.name == "SHFL") > sum(self.demand.by_line.values()) / 2
        ):
            return Diagnosis(
                "L1 traffic", "threads spend their time passing values to each other.", "barriers"
            )
        wavefronts = {
            space: self._total("wavefronts", space, "load", "store", "atomic")
            for space in ("global", "shared")
        }
        space = max(wavefronts, key=wavefronts.__getitem__)
        why = f"{space} memory takes {many(wavefronts[space])} wavefronts, and an SM serves one in a cycle."
        return Diagnosis("L1 traffic", why, "reuse" if space == "global" else "registers")

    def _atomics(self) -> Diagnosis:
        if waste := self._worst(*_OF_ATOMICS):
            return self._blame("contended atomics", waste)
        return Diagnosis(
            "contended atomics", "atomics on neighbouring cells have to take turns.", "few cells"
        )

    def _schedulers(self) -> Diagnosis:
        pipes, total = self.demands.pipes, self._issued()
        busiest = max(pipes, key=lambda pipe: pipes[pipe].seconds)
        special = self._issued(lambda each: pipe_of(each) is Pipe.SPECIAL)
        conversions = self._issued(lambda each: pipe_of(each) is Pipe.SPECIAL and is_float64(each))
        if (
            busiest is Pipe.FLOAT64
            or self._issued(is_float64) > total / 4
            or (busiest is Pipe.SPECIAL and conversions > special / 2)
        ):
            if waste := self._worst("float64"):
                return self._blame("float64", waste)
            return Diagnosis(
                "float64", "its arithmetic runs at half the rate of float32's, or less.", "real float64"
            )
        idle = {each.place for each in self.wastes if each.kind == "idle"}
        lost = sum(self._share(place) * (1 - self.launch.lanes_at(place) / WARP) for place in idle)
        if waste := (self._worst("idle", share=0) if lost > 1 / 6 else None) or self._worst("division"):
            return self._blame("instruction issue", waste)
        if busiest is Pipe.SPECIAL:
            times = few(H100.special * WARP_SCHEDULERS)
            why = (
                f"a function such as `exp`, a division or a conversion takes {times} times as long as a sum."
            )
            return Diagnosis("instruction issue", why, "special")
        integers = (
            self._issued(lambda each: pipe_of(each) in (Pipe.INTEGER, Pipe.MULTIPLY, Pipe.UNIFORM)) / total
        )
        why = (
            f"each warp issues {many(total / self.launch.warps)} instructions, of which "
            f"{self._issued(flops_of) / total:.0%} add or multiply floats and {integers:.0%} work on "
            "integers, as for indices and loops."
        )
        dram = self.demands.telling[Part.DRAM] / self.demands.telling[Part.SCHEDULERS]
        if dram > _CLOSE_BEHIND and self.demands.dram_bytes < 1.5 * self.held:
            cure = "near the roof"
        elif integers < 0.5:
            cure = "special" if special > total / 50 else "arithmetic"
        else:
            cure = self._cure_for_integers()
        return Diagnosis("instruction issue", why, cure)

    def _cure_for_integers(self) -> str:
        from_global, from_shared = (
            self._total("bytes", "global", "load"),
            self._total("bytes", "shared", "load"),
        )
        if self._is_barrier_tree:
            return "barriers"
        # Filling a tile costs instructions too, which only a value that is used very often repays.
        if from_global > max(WARP * self.held, from_shared) and not self._worst("scattered"):
            return "fixed tiles"
        reading = {route.place for route in self.demands.routes if route[1:] == ("shared", "load")}
        return "registers" if sum(map(self._share, reading)) > 1 / 2 else "indices"

    def _tensor_cores(self) -> Diagnosis:
        is_wgmma = any(each.engine and each.product for each in self.launch.program.instructions)
        why = f"its products keep them busy for {duration(self.demand.seconds)}."
        return Diagnosis("tensor cores", why, "wgmma" if is_wgmma else "mma")

    def _waiting(self) -> Diagnosis:
        occupancy, stalls, lifetimes = self.occupancy, self.demands.stalls, self.demands.lifetimes
        is_on_memory = sum(stalls.on_memory.values()) > sum(stalls.cycles.values()) / 2
        waiting = (
            f"warps mostly wait for {'memory' if is_on_memory else 'the results of their own instructions'}"
        )
        longest = lifetimes.max() / np.average(lifetimes, weights=self.launch.weights)
        if longest > max(3, occupancy.waves):
            return Diagnosis("latency", f"{_UNEVEN}.", "share")
        if self._has_few_blocks:
            return Diagnosis("latency", f"{waiting}, and {self._idle_sms()}.", "more blocks")
        if occupancy.share <= 1 / 2:
            cures = {"grid": "more blocks", "block size": "larger blocks"}
            why = (
                f"{waiting}, and an SM has only {plural(occupancy.warps_at_once, 'warp')} to switch between."
            )
            return Diagnosis("latency", why, cures.get(occupancy.cap or "", "smaller blocks"))
        if self._is_barrier_tree:
            return Diagnosis(
                "latency", "a block loads a little, and then goes from one barrier to the next.", "barriers"
            )
        if waste := self._worst("idle"):
            return Diagnosis("latency", f"{waiting}, and on line {waste.place[0][1]} {waste.words}.", "share")
        if waste := self._worst("local"):
            return self._blame("latency", waste)
        return Diagnosis("latency", f"{waiting}, and each has too little on its way at once.", "in flight")

    def _blocks(self) -> Diagnosis:
        geometry = self.launch.geometry
        why = f"the card takes longer to start the {geometry.blocks:,} blocks than they take over their work."
        return Diagnosis(
            "launch overhead", why, "larger blocks" if geometry.block_threads < 4 * WARP else "more work"
        )

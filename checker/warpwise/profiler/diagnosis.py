"""From the part of the card that takes longest to a limit's name, its cause, and the puzzle with the cure."""

from collections.abc import Callable
from typing import NamedTuple

from warpwise.diagnostics.wording import plural
from warpwise.gpu.sass import Place
from warpwise.hardware import H100, H100_MULTIPROCESSORS, WARP
from warpwise.profiler.demands import Demands, Part
from warpwise.profiler.opcodes import Pipe, flops_of, is_float64, pipe_of
from warpwise.profiler.report import Limit
from warpwise.profiler.units import duration, few, many, size
from warpwise.profiler.waste import Kind, Waste
from warpwise.sim.numeric import F64


class Cure(NamedTuple):
    words: str
    puzzle: str


CURES = {
    "strided": Cure(
        "Let neighbouring threads, by `threadIdx.x`, take neighbouring elements: those along the last index.",
        "25 coalescing",
    ),
    "turned": Cure(
        "One array is taken along its rows and another along its columns, so make the turn in a shared tile.",
        "26 transpose",
    ),
    "scattered": Cure("Sort or group the work, so that a warp's indices lie close together.", "25 coalescing"),
    "conflicts": Cure(
        "Let a warp's lanes use different banks: pad each row of the shared array by one, or change the index.",
        "26 transpose",
    ),
    "one cell": Cure("Combine the values in each block first, so that a block makes one atomic.", "22 grid_sum"),
    "few cells": Cure("Count in shared memory, and add each block's counts to the result once.", "21 histogram"),
    "shared cell": Cure("Combine a warp's values by shuffles first, or give each warp cells of its own.", "18 warp_sum"),
    "constant": Cure("Where lanes want different entries, keep the table in shared memory.", "09 shared_tile"),
    "local": Cure(
        "Keep a local array small and index it only in loops of a fixed length, or else use shared memory.",
        "28 register_tiles",
    ),
    "idle": Cure("Give the work to neighbouring threads, so that a warp's lanes are all busy or all idle.", "17 divergence"),
    "float64": Cure(
        "Write constants and starting values as `float32(0.5)`, and convert integers with `float32(i)`.", "10 pooling"
    ),
    "real float64": Cure("Use float32 where its precision is enough.", "10 pooling"),
    "division": Cure("Get rows and columns from a 2D grid, or make the divisor a constant.", "07 blocks_2d"),
    "reuse": Cure("Load each tile into shared memory once, and let the whole block use it from there.", "16 matmul"),
    "registers": Cure("Give each thread several outputs, so that a value which it reads is used many times.", "28 register_tiles"),
    "fewer bytes": Cure("Only moving fewer bytes would help now: a smaller type, or one kernel in place of two.", "27 vector_add"),
    "barriers": Cure("Let each thread do more before the first barrier, and finish within a warp by shuffles.", "22 grid_sum"),
    "more work": Cure("Let each thread take several elements, in a grid-stride loop.", "08 grid_stride"),
    "more blocks": Cure("Launch more blocks, with less work for each thread: a thousand or more fill the card.", "27 vector_add"),
    "larger blocks": Cure("Use blocks of 128 or 256 threads.", "27 vector_add"),
    "smaller blocks": Cure("Let a block need less, so that more warps fit and one can run while others wait.", "28 register_tiles"),
    "in flight": Cure("Let each thread start several loads before it uses the first, or load 128 bits at once.", "27 vector_add"),
    "share": Cure("Share a long piece of work among the threads of a warp or a block.", "14 axis_sum"),
    "indices": Cure("Work out an index once, outside the loop, and give a loop a constant length where you can.", "28 register_tiles"),
    "special": Cure("Compute such a value once and keep it, or try `@cuda.jit(fastmath=True)`.", "23 softmax"),
    "arithmetic": Cure("Only less arithmetic would help now, or for a matrix product the tensor cores.", "37 mma"),
    "mma": Cure("On an H100, only `wgmma` reaches the tensor cores' full rate.", "41 wgmma"),
    "wgmma": Cure("That is the card's highest rate, so there is little left to gain.", "49 gemm"),
    "larger input": Cure("To see what limits the kernel itself, profile it on millions of elements.", "08 grid_stride"),
}  # fmt: skip


class Diagnosis(NamedTuple):
    limit: Limit
    why: str
    cure: str  # a key of `CURES`


class Doctor:
    def __init__(self, demands: Demands, wastes: list[Waste]) -> None:
        self.demands, self.wastes = demands, wastes
        self.launch, self.occupancy = demands.launch, demands.occupancy
        self.part = max(demands.parts, key=lambda part: demands.parts[part].seconds)
        self.demand = demands.parts[self.part]

    def diagnosis(self) -> Diagnosis:
        blocks = self.launch.geometry.blocks
        if self.demands.seconds < 2 * H100.launch_seconds:
            why = f"any launch takes {duration(H100.launch_seconds)}, and this one's work takes less than that."
            return Diagnosis("launch overhead", why, "larger input")
        if blocks <= H100_MULTIPROCESSORS / 2 and self.part in (Part.L1, Part.SCHEDULERS, Part.TENSOR, Part.L2):
            return Diagnosis("too few blocks", f"{self._few_blocks()}.", "more blocks")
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
        return by_part[self.part]()

    def _share(self, place: Place) -> float:
        return self.demand.by_line.get(place, 0) / (sum(self.demand.by_line.values()) or 1)

    def _worst(self, *kinds: Kind) -> Waste | None:
        """Of these kinds of waste, that on the costliest line, if their lines together matter."""
        found = [each for each in self.wastes if each.kind in kinds]
        if sum(map(self._share, {each.place for each in found})) < 1 / 3:
            return None
        return max(found, key=lambda each: (self._share(each.place), each.amount))

    def _blame(self, limit: Limit, waste: Waste) -> Diagnosis:
        cure: str = waste.kind
        if waste.kind == "strided" and self._is_transpose(waste):
            cure = "turned"
        if waste.kind == "one cell" and waste.op:
            is_one = self.demands.contention.hottest_share(waste.op) > 0.9
            cure = "shared cell" if waste.op.space == "shared" else "one cell" if is_one else "few cells"
        return Diagnosis(limit, f"on line {waste.place[0][1]}, {waste.words}.", cure)

    def _is_transpose(self, waste: Waste) -> bool:
        """Whether a copy between matrices is coalesced on its other side. Turning the threads would spoil that."""
        accesses = [op for op in self.launch.program.accesses if op.space == "global" and op in self.launch.costs]
        others = [op for op in accesses if all(each.op is not op for each in self.wastes)]
        if not waste.op or len(accesses) != 2 or len(others) != 1 or others[0].kind == waste.op.kind:
            return False
        sizes = {origin.size for op in accesses for origin in op.array.origins}
        return len(sizes) == 1 and self.launch.costs[others[0]]["bytes"] == self.launch.costs[waste.op]["bytes"]

    def _few_blocks(self) -> str:
        blocks = self.launch.geometry.blocks
        return f"the grid has {plural(blocks, 'block')}, so {H100_MULTIPROCESSORS - blocks} of the card's {H100_MULTIPROCESSORS} SMs are idle"

    def _dram(self) -> Diagnosis:
        moved = sum(self.demand.by_line.values())
        arrays = {origin for op in self.launch.program.accesses if op.space == "global" for origin in op.array.origins}
        wanted = sum(traffic.bytes for route, traffic in self.demands.routes.items() if route.space == "global")
        held = sum(each.nbytes for each in arrays)
        if moved > 1.5 * min(wanted, held) and (waste := self._worst("strided", "scattered", "local")):
            return self._blame("memory bandwidth", waste)
        if moved > 2.5 * held:
            return Diagnosis("memory bandwidth", f"it moves {size(moved)} for arrays of {size(held)}, since it reads them again and again.", "reuse")
        why = f"it moves {size(moved)}, and DRAM delivers {size(H100.dram_bytes)} in a second."
        return Diagnosis("memory bandwidth", why, "fewer bytes")

    def _l2(self) -> Diagnosis:
        if waste := self._worst("one cell"):
            return self._blame("contended atomics", waste)
        if waste := self._worst("strided", "scattered", "local"):
            return self._blame("L2 traffic", waste)
        atomics = [route for route in self.demands.routes if route.kind == "atomic" and route.space == "global"]
        if sum(self._share(route.place) for route in atomics) > 0.5:
            count = sum(self.demands.routes[route].lanes for route in atomics)
            return Diagnosis("L2 traffic", f"the L2 cache has to carry out {many(count)} atomics.", "few cells")
        return Diagnosis("L2 traffic", "the same data comes from the L2 cache many times over.", "reuse")

    def _l1(self) -> Diagnosis:
        limits: dict[Kind, Limit] = {"conflicts": "bank conflicts", "one cell": "contended atomics"}
        if waste := self._worst("conflicts", "one cell", "strided", "scattered", "local", "constant"):
            return self._blame(limits.get(waste.kind, "L1 traffic"), waste)
        routes, total = self.demands.routes, sum(self.demand.by_line.values())
        requests = {space: sum(each.requests for route, each in routes.items() if route.space == space) for space in ("global", "shared")}
        if self._has_barrier_tree() or sum(requests.values()) < total / 4:
            return Diagnosis("L1 traffic", "warps spend their time passing values to each other.", "barriers")
        space = max(requests, key=requests.__getitem__)
        why = f"warps make {many(requests[space])} accesses to {space} memory, and an SM serves one in a cycle."
        return Diagnosis("L1 traffic", why, "reuse" if space == "global" else "registers")

    def _atomics(self) -> Diagnosis:
        waste = self._worst("one cell")
        assert waste, "only a crowded cell makes this demand"
        return self._blame("contended atomics", waste)

    def _has_barrier_tree(self) -> bool:
        """Whether a thread passes several barriers for each value that it loads from global memory."""
        barriers = sum(runs for instruction, runs, _ in self.demands.listing if instruction.name == "BAR")
        loads = sum(each.requests for route, each in self.demands.routes.items() if route[1:] == ("global", "load"))
        return barriers > 2 * loads > 0

    def _schedulers(self) -> Diagnosis:
        listing, pipes = self.demands.listing, self.demands.pipes
        busiest = max(pipes, key=lambda pipe: pipes[pipe].seconds)
        total = sum(entry.runs for entry in listing)

        def share_of(chosen: Callable[..., object]) -> float:
            return sum(runs for instruction, runs, _ in listing if chosen(instruction)) / total

        special = share_of(lambda each: pipe_of(each) is Pipe.SPECIAL)
        conversions = share_of(lambda each: pipe_of(each) is Pipe.SPECIAL and is_float64(each))
        if busiest is Pipe.FLOAT64 or (busiest is Pipe.SPECIAL and conversions > special / 2) or share_of(is_float64) > 1 / 4:
            if waste := self._worst("float64"):
                return self._blame("float64", waste)
            return Diagnosis("float64", "its arithmetic is in float64, which runs at half the rate of float32.", "real float64")
        if waste := self._worst("idle") or self._worst("division"):
            return self._blame("instruction issue", waste)
        if busiest is Pipe.SPECIAL:
            why = f"a function such as `exp`, a division or a conversion takes {few(H100.special)} times as long as a sum."
            return Diagnosis("instruction issue", why, "special")
        each_warp = f"each warp issues {many(total / self.launch.warps)} instructions"
        arithmetic = share_of(flops_of)
        if arithmetic > 1 / 2:
            return Diagnosis("instruction issue", f"{each_warp}, and {arithmetic:.0%} are floating-point arithmetic.", "arithmetic")
        integers = share_of(lambda each: pipe_of(each) in (Pipe.INTEGER, Pipe.MULTIPLY, Pipe.UNIFORM))
        why = f"{each_warp}, and {integers:.0%} are integer arithmetic, such as that for indices and loops."
        return Diagnosis("instruction issue", why, self._cure_for_bookkeeping())

    def _cure_for_bookkeeping(self) -> str:
        loads = {space: sum(each.bytes for route, each in self.demands.routes.items() if route[1:] == (space, "load")) for space in ("global", "shared")}
        held = sum(each.nbytes for each in self.launch.program.allocations if each.space == "global")
        if self._has_barrier_tree():
            return "barriers"
        if loads["global"] > max(4 * held, loads["shared"]):
            return "reuse"
        if loads["shared"] > 4 * loads["global"]:
            return "registers"
        return "indices"

    def _tensor_cores(self) -> Diagnosis:
        is_wgmma = any(each.engine and each.product for each in self.launch.program.instructions)
        why = f"its products keep them busy for {self.demand.seconds / self.demands.seconds:.0%} of the time."
        return Diagnosis("tensor cores", why, "wgmma" if is_wgmma else "mma")

    def _waiting(self) -> Diagnosis:
        occupancy, stalls = self.occupancy, self.demands.stalls
        awaited = "global memory" if sum(stalls.on_memory.values()) > sum(stalls.cycles.values()) / 2 else "their own last instructions"
        waiting = f"warps spend most of their time waiting for {awaited}"
        if (longest := self.demands.longest_block) > 3 and self.demand.seconds <= 1.01 * self.demands.longest_block_seconds:
            return Diagnosis("latency", f"one block takes {few(longest)} times as long as the average, and the card waits for it.", "share")
        if self.launch.geometry.blocks < H100_MULTIPROCESSORS:
            return Diagnosis("latency", f"{waiting}, and {self._few_blocks()}.", "more blocks")
        if occupancy.share <= 1 / 2:
            cures = {"grid": "more blocks", "block size": "larger blocks"}
            why = f"{waiting}, and an SM has only {plural(occupancy.warps_at_once, 'warp')} to switch between."
            return Diagnosis("latency", why, cures.get(occupancy.cap or "", "smaller blocks"))
        if self._has_barrier_tree():
            return Diagnosis("latency", "a block does little but go from one barrier to the next, with most of its threads idle.", "barriers")
        if waste := self._worst("idle"):
            return Diagnosis("latency", f"{waiting}, and on line {waste.place[0][1]} {waste.words}.", "share")
        if waste := self._worst("strided", "local"):
            return self._blame("latency", waste)
        return Diagnosis("latency", f"{waiting}, with too few loads on their way at once.", "in flight")

    def _blocks(self) -> Diagnosis:
        geometry = self.launch.geometry
        why = f"the card takes longer to start the {geometry.blocks:,} blocks than they take over their work."
        return Diagnosis("launch overhead", why, "larger blocks" if geometry.block_threads < 4 * WARP else "more work")
